package sparse

import (
	"fmt"

	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/optim"
)

// Finish implements learn.Trainer.
func (t *trainer) Finish() (model.Fitted, *model.Findings, error) {
	codes := t.Codes
	codes.add(t.Epoch)
	f := &model.Findings{
		Metrics:  map[string]float64{"steps": float64(t.Steps), "redrawn": float64(t.Redrawn), "kkt": codes.Violation},
		Warnings: codes.warnings("codes in training", "train.codes"),
	}
	if t.Concluded.Rows == 0 { // a step failed
		return t.model, f, nil
	}
	objective, nonZeros, atoms := t.Concluded.objective(), t.Concluded.nonZeros(), t.model.atoms.Rows
	f.Metrics["objective"], f.Metrics["nonzeros"] = objective, nonZeros
	f.Summary = []string{
		fmt.Sprintf("The mean objective is %.6g, with %.1f of %d atoms in a code.", objective, nonZeros, atoms),
		fmt.Sprintf("Codes by %s: %v; the largest KKT violation is %.2g.", t.codeMethod(), codes, codes.Violation),
	}
	if t.Atoms.Solves > 0 {
		f.Summary = append(f.Summary, fmt.Sprintf("Atoms by %s: %v; dead atoms redrawn: %d.", t.atomSolver.Report().Method, t.Atoms, t.Redrawn))
	}
	// An atom step that is cut short still descends, and on mini-batches that is the usual way to run it.
	if t.batches == nil || t.Atoms.Worst == optim.Stalled {
		f.Warnings = append(f.Warnings, t.Atoms.warnings("steps of the atoms", "train.atoms")...)
	}
	if nonZeros == 0 {
		f.Warnings = append(f.Warnings, "every code is 0; lower model.beta, or the weights of the penalties")
	}
	if target := t.options.Target; target != nil && objective > *target {
		f.Warnings = append(f.Warnings, fmt.Sprintf("the objective, %.6g, did not reach train.target, %g; raise train.epochs, or lower train.tolerance", objective, *target))
	}
	return t.model, f, nil
}

func (t *trainer) codeMethod() string { return t.coder.solver.Report().Method }
