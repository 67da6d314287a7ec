package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/experiments/internal/eval/svm"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

func init() {
	evaluate.Evaluators.Register("svm", "accuracy of a one-against-one support vector machine", func() evaluate.Evaluator {
		return &SVM{Kernel: "linear", Offset: 1, Folds: 5, TuningRows: 2000, Protocol: defaultProtocol()}
	})
}

// decomposer is a model that writes each row as x = aB + r. The gradient of ‖r‖² with respect to B is
// −2aᵀr, so the inner product of two rows' gradients, the Fisher kernel, is 4(a·a′)(r·r′).
type decomposer interface {
	Decompose(ctx context.Context, data *dataset.Data) (codes, residuals mat.Matrix, err error)
}

// SVM is the support vector classifier.
type SVM struct {
	Kernel     string    `option:"kernel" choices:"linear,polynomial,gaussian,fisher,fisher-cosine" help:"the similarity of two rows"`
	C          []float64 `option:"c" above:"0" help:"costs of a margin error, cross-validated; by default a range scaled to the kernel"`
	Gamma      []float64 `option:"gamma" above:"0" help:"γ of exp(−γ‖x − y‖²) or (γ x·y + offset)^degree, cross-validated; by default scaled to the features"`
	Degree     []int     `option:"degree" min:"1" max:"20" help:"degrees of the polynomial, cross-validated; by default 2 and 3"`
	Offset     float64   `option:"offset" min:"0" help:"the polynomial's constant"`
	Folds      int       `option:"folds" min:"2" help:"folds of cross-validation inside the training rows"`
	TuningRows int       `option:"tuning_rows" min:"10" help:"the most training rows that cross-validation uses"`
	Export     bool      `option:"export" help:"whether to write the kernel matrices NAME.kernel.train.npy and NAME.kernel.test.npy"`
	Protocol   `option:",inline"`
}

func (e *SVM) fisher() bool { return e.Kernel == "fisher" || e.Kernel == "fisher-cosine" }

// Validate refuses options that the kernel would ignore.
func (e *SVM) Validate() error {
	switch {
	case len(e.Gamma) > 0 && e.Kernel != "gaussian" && e.Kernel != "polynomial":
		return fault.Atf("gamma", "the %s kernel has no gamma; remove it, or set kernel: gaussian", e.Kernel)
	case len(e.Degree) > 0 && e.Kernel != "polynomial":
		return fault.Atf("degree", "the %s kernel has no degree; remove it, or set kernel: polynomial", e.Kernel)
	}
	return nil
}

var errNoResiduals = fault.Atf("kernel", "the Fisher kernel needs each row's code and residual: use model.type sparse-coding, without model.patches")

// Check implements evaluate.Checker.
func (e *SVM) Check(ctx context.Context, in *evaluate.Input) error {
	if !e.fisher() {
		return nil
	}
	m, ok := in.Model.(decomposer)
	if !ok {
		return errNoResiduals
	}
	_, _, err := m.Decompose(ctx, noRows(in))
	return fault.At("kernel", err)
}

func (e *SVM) checkRows(in *evaluate.Input) error {
	if err := e.Protocol.checkRows(in); err != nil {
		return err
	}
	n := len(in.Train.Labels)
	tuned := min(e.TuningRows, slices.Max(e.drawSizes(in.Train.Labels)))
	if err := memory.Need(memory.Bytes(8, 3, tuned, tuned), "the kernel matrix for cross-validation"); err != nil {
		return fault.At("tuning_rows", err)
	}
	// Each pair of classes has a machine for each cost that is tried, with its support vectors.
	const machineBytes, usualCosts = 200, 8
	classes := slices.Max(in.Train.Labels) + 1
	machines := memory.Bytes(machineBytes, cmp.Or(len(e.C), usualCosts)+1, classes, (classes-1)/2)
	if err := memory.Need(machines, fmt.Sprintf("a machine for each pair of %d classes", classes)); err != nil {
		return err
	}
	if !e.Export {
		return nil
	}
	rows := n
	if in.Test.Data != nil {
		rows += in.Test.Len()
	}
	return fault.At("export", memory.Need(memory.Bytes(8, 2, rows, n), "the exported kernel matrices"))
}

// Evaluate implements Evaluator.
func (e *SVM) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	return findingsOf(e.keep(ctx, in))
}

func (e *SVM) keep(ctx context.Context, in *evaluate.Input) (*models.Findings, *Classifier, error) {
	input := ofFeatures
	if e.fisher() {
		input = ofDecomposition
	}
	found, kept, err := e.classify(ctx, e, in, input)
	if err != nil || !e.Export {
		return found, kept, err
	}
	t, err := newTask(ctx, in, input)
	if err != nil {
		return nil, nil, err
	}
	return found, kept, e.export(ctx, t, in.Stream.Fork("draw 0").Fork("folds"), found)
}

// export adds the kernel of all training rows, and of the test rows against them, with the parameters
// that cross-validation picks on all training rows.
func (e *SVM) export(ctx context.Context, t task, stream *random.Stream, found *models.Findings) error {
	center := e.origin(t.train)
	if e.Kernel == "linear" { // centring would change its values
		center = nil
	}
	train := center.embed(t.train.factors)
	kernels := e.kernels(t.train)
	setting := svm.Setting{Kernel: kernels[0]}
	if len(kernels) > 1 {
		var err error
		if setting, err = e.choose(ctx, t.train, train, stream); err != nil {
			return err
		}
	}
	found.Arrays = append(found.Arrays, models.Array{Name: "kernel.train", Matrix: svm.Matrix(setting.Kernel, train, train)})
	if t.test.labels != nil {
		found.Arrays = append(found.Arrays, models.Array{Name: "kernel.test", Matrix: svm.Matrix(setting.Kernel, center.embed(t.test.factors), train)})
	}
	return nil
}

func (*SVM) variants() []string { return []string{""} }

func (e *SVM) learn(ctx context.Context, train examples, stream *random.Stream) (*learned, error) {
	center := e.origin(train)
	points := center.embed(train.factors)
	setting, err := e.choose(ctx, train, points, stream)
	if err != nil {
		return nil, err
	}
	fitted, err := svm.Fit(ctx, points, train.labels, setting)
	if err != nil {
		return nil, err
	}
	l := &learned{rule: machine{fitted, center}, chosen: fmt.Sprintf("C %.3g", setting.C)}
	switch k := setting.Kernel.(type) {
	case svm.Gaussian:
		l.chosen += fmt.Sprintf(", gamma %.3g", k.Gamma)
	case svm.Polynomial:
		l.chosen += fmt.Sprintf(", gamma %.3g, degree %d", k.Gamma, k.Degree)
	}
	if !fitted.Converged() {
		l.warning = "the SVM ran out of steps before its optimum; lower c, or standardize the features"
	}
	return l, nil
}

// origin is what is subtracted from the features, or nil.
type origin []float64

// origin centres the points of a linear or Gaussian machine. That does not change the machine, and saves digits.
func (e *SVM) origin(train examples) origin {
	if e.Kernel != "linear" && e.Kernel != "gaussian" {
		return nil
	}
	return train.factors[0].Statistics().Means
}

func (o origin) embed(factors []*dense.Matrix) svm.Points {
	if o == nil {
		return svm.NewPoints(factors...)
	}
	return svm.NewPoints(factors[0].Centered(o))
}

const machineKind = "svm"

// machine scores a class by its votes.
type machine struct {
	*svm.Model
	center origin
}

func (m machine) scores(ctx context.Context, factors []*dense.Matrix, classes int) ([]*dense.Matrix, error) {
	if err := checkWidths(factors, m.Widths()...); err != nil {
		return nil, err
	}
	scores := m.Scores(m.center.embed(factors), classes)
	if !kernel.AllFinite(scores.F64) {
		return nil, fault.Inputf("the kernel overflows for some rows, which are far larger than the training rows; give them in the same units")
	}
	return []*dense.Matrix{scores}, ctx.Err()
}

func (m machine) store(a *store.Archive) (string, error) {
	if m.center != nil {
		a.PutFloats("center", m.center)
	}
	return machineKind, m.Store(a)
}

func loadMachine(a *store.Archive) (rule, error) {
	fitted, err := svm.Load(a)
	if err != nil || !a.Has("center") {
		return machine{Model: fitted}, err
	}
	center := make([]float64, fitted.Widths()[0])
	return machine{fitted, center}, a.Fill(dense.Of(1, len(center), center), "center")
}

// kernels returns the candidates for cross-validation.
func (e *SVM) kernels(train examples) (kernels []svm.Kernel) {
	gammas := func(relative ...float64) []float64 {
		if len(e.Gamma) > 0 {
			return e.Gamma
		}
		if square := e.origin(train).embed(train.factors).MeanSquare(); square > 0 {
			kernel.Scale(1/square, relative)
		}
		return relative
	}
	switch e.Kernel {
	case "gaussian":
		for _, gamma := range gammas(0.125, 0.25, 0.5, 1, 2, 4) {
			kernels = append(kernels, svm.Gaussian{Gamma: gamma})
		}
	case "polynomial":
		degrees := e.Degree
		if len(degrees) == 0 {
			degrees = []int{2, 3}
		}
		for _, gamma := range gammas(1, 4) {
			for _, degree := range degrees {
				kernels = append(kernels, svm.Polynomial{Gamma: gamma, Offset: e.Offset, Degree: degree})
			}
		}
	case "fisher-cosine":
		kernels = append(kernels, svm.Cosine{})
	default:
		kernels = append(kernels, svm.Linear{})
	}
	return kernels
}

// choose cross-validates the settings that are open, on the examples' points.
func (e *SVM) choose(ctx context.Context, train examples, points svm.Points, stream *random.Stream) (svm.Setting, error) {
	kernels, labels := e.kernels(train), train.labels
	if len(kernels) == 1 && len(e.C) == 1 {
		return svm.Setting{Kernel: kernels[0], C: e.C[0]}, nil
	}
	if len(labels) > e.TuningRows {
		rows := resample.Order(labels, false, stream.Fork("rows").Rand())[:e.TuningRows]
		points, labels = points.Take(rows), resample.Take(labels, rows)
	}
	return svm.Choose(ctx, points, labels, kernels, e.C, resample.Folds(labels, e.Folds, stream.Rand()))
}
