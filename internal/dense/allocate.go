package dense

import (
	"fmt"

	"github.com/harmonium/harmonium/internal/memory"
)

// Allocate is New for a size that the input decides. If the matrix cannot fit, it returns an input error that
// begins with what, as in "the matrix of features".
func Allocate(p Precision, rows, cols int, what string) (m *Matrix, err error) {
	defer memory.Recover(&err)
	if err := memory.Need(memory.Bytes(p.Size(), rows, cols), fmt.Sprintf("%s, which is %d×%d,", what, rows, cols)); err != nil {
		return nil, err
	}
	return New(p, rows, cols), nil
}
