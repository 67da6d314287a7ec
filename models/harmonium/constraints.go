package harmonium

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/fault"
)

// checkConstraints refuses a constraint on a bias into which the centring will be folded. It would hold in training,
// and not in the model.
func (t *trainer) checkConstraints() error {
	if len(t.options.Constraints) == 0 {
		return nil
	}
	centered := t.model.energy
	plain, err := centered.Plain()
	if err != nil {
		return err
	}
	for i, c := range t.options.Constraints {
		for _, p := range centered.Trainable() {
			isNamed := p.Name() == c.Of || centered.Parameter(c.Of) == nil && strings.HasPrefix(p.Name(), c.Of+"_")
			if isNamed && !mat.Equal(matrix(p), matrix(plain.Parameter(p.Name()))) {
				return fault.Atf(fmt.Sprint("model.constraints.", i), "the centring is folded into %s after training, which would undo this constraint; set model.center to false", p.Name())
			}
		}
	}
	return nil
}
