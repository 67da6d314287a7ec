package harmonium

import (
	"fmt"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// checked returns the text of the items that passed, and of those that failed.
func checked(t *testing.T, tr run) (passed, failed string) {
	t.Helper()
	checkup, err := tr.Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(checkup.DOT, "digraph") {
		t.Error("there is no graph")
	}
	for _, item := range checkup.Items {
		if line := fmt.Sprintf("%s %s\n", item.Topic, item.Text); item.Failed {
			failed += line
		} else {
			passed += line
		}
	}
	return passed, failed
}

func TestCheckPassesSoundModels(t *testing.T) {
	for _, c := range []struct{ sets, wants []string }{
		{nil, []string{"W_x: 5 × 4, learned", "penalty 0", "y: gibbs", "normalisable yes", "x shrunk to 2 units and h to 2: the moments"}},
		{[]string{"model.type=mvh", "model.hidden=5", "data.views.1.unit=poisson"}, []string{"m_x: 1 × 5, fixed", "y shrunk to 2 units and h to 2: the moments"}},
		{[]string{"model.type=energy", "data.views.0.unit=real", "model.define=[{name: r, formula: x @ J}]",
			"model.parameters=[{name: J, shape: [5, 3]}]", "model.energy=sum(log1p(r^2), 1) + sum(x^2, 1) + sum(r * y, 1)^2"},
			[]string{"r: 10 × 3, defined", "x: langevin; the energy is not affine in x", "y: metropolis", "the free energy, in x", "normalisable unknown",
				"x shrunk to 2 units: the moments", "y shrunk to 2 units: the moments"}},
	} {
		passed, failed := checked(t, setup{sets: c.sets}.mustPrepare(t))
		if modeltest.Mentions(t, passed, c.wants...); failed != "" {
			t.Errorf("%v: %s", c.sets, failed)
		}
	}
}

// meansOnly is a sampler that forgets the noise.
type meansOnly struct{ samplers.Gibbs }

func (*meansOnly) Move(c *samplers.Chain, s objectives.State, k int) *gorgonia.Node {
	return c.Field.Mean(s, k)[0]
}

// halfGradient is x² with one factor held still.
type halfGradient struct{}

func (halfGradient) Build(b *graph.Builder, of objectives.Operand) (*gorgonia.Node, error) {
	return b.Sum(b.Mul(of.Node, b.Stop(of.Node)), graph.All), nil
}

func TestCheckFindsFaults(t *testing.T) {
	tr := setup{}.mustPrepare(t)
	tr.model.samplers[0], tr.options.Penalties[0].Penalty.Part = &meansOnly{}, halfGradient{}
	passed, failed := checked(t, tr)
	modeltest.Mentions(t, failed, "enumeration x shrunk", "gradient penalty 0")
	modeltest.Mentions(t, passed, "enumeration y shrunk")

	_, failed = checked(t, setup{sets: []string{"data.views.1.unit=poisson", "model.hidden_unit=gaussian"}}.mustPrepare(t))
	modeltest.Mentions(t, failed, "normalisable no")
}
