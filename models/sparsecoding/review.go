package sparsecoding

import (
	"context"
	"fmt"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// A code with fewer non-zeros than this is at most the name of a cluster. That is a fault unless the atoms are very few.
const fewestNonZeros, fewestAtomsJudged = 1.2, 10

// Review implements models.Reviewer.
func (t *trainer) Review(ctx context.Context, _ models.Model, progress models.Progress) (*models.Findings, error) {
	if progress.Stopped != "" {
		if err := t.conclude(ctx); err != nil {
			return nil, err
		}
	}
	codes := t.Codes
	codes.add(t.Epoch)
	f := &models.Findings{
		Metrics:  map[string]float64{"redrawn": float64(t.Redrawn), "kkt": codes.Violation},
		Summary:  t.notes,
		Warnings: append(codes.warnings("codes in training", "train.codes"), t.warnings...),
	}
	if t.Concluded.Rows == 0 { // A step failed.
		return f, nil
	}
	objective, nonZeros, atoms := t.Concluded.objective(), t.Concluded.nonZeros(), t.model.atoms.Rows
	f.Metrics["objective"], f.Metrics["nonzeros"] = objective, nonZeros
	f.Summary = append(f.Summary,
		fmt.Sprintf("The mean objective is %.6g, with %.1f of %d atoms in a code.", objective, nonZeros, atoms),
		fmt.Sprintf("Codes by %s: %v; the largest KKT violation is %.2g.", t.codeMethod(), codes, codes.Violation),
	)
	if t.Atoms.Solves > 0 {
		ending := t.Atoms.String()
		if objective := t.problem.Objective; t.batches != nil && (objective.Missing || !objective.Squared()) && t.Atoms.Worst != optim.Stalled {
			ending = "one step for each mini-batch"
		}
		f.Summary = append(f.Summary, fmt.Sprintf("Atoms by %s: %s; dead atoms redrawn: %d.", t.atomSolver.Report().Method, ending, t.Redrawn))
	}
	// An atom step that is cut short still descends, and that is the usual way to run it on mini-batches or by gradient.
	if t.batches == nil && t.problem.PlainAtoms() || t.Atoms.Worst == optim.Stalled {
		f.Warnings = append(f.Warnings, t.Atoms.warnings("steps of the atoms", "train.atoms")...)
	}
	switch {
	case nonZeros == 0:
		f.Verdicts = []string{"every code is 0; lower model.beta, or the weights of the penalties"}
	case nonZeros < fewestNonZeros && atoms > fewestAtomsJudged && t.model.noise() == 0 && t.objective.Beta > 0: // Rows of pure noise should have no atom.
		f.Verdicts = []string{fmt.Sprintf("The codes are nearly all zero: a row has %.1f of the %d atoms, so few rows have one in common. "+
			"Use far fewer atoms than the %d rows, and a tenth of the default model.beta; if the rows differ in length, add `normalize` to the preprocess too.", nonZeros, atoms, t.x.Rows)}
	}
	if target := t.options.Target; target != nil && objective > *target {
		f.Warnings = append(f.Warnings, fmt.Sprintf("the objective, %.6g, did not reach train.target, %g; raise train.epochs, or lower train.tolerance", objective, *target))
	}
	return f, nil
}

func (t *trainer) codeMethod() string { return t.coder.solver.Report().Method }
