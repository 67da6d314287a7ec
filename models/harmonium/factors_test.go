package harmonium

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

const factorConfig = `
data: {views: [{name: x}, {name: y}]}
model: {type: sa-mvh, hidden_unit: gaussian, hidden: 6}
`

// sharedFactor returns two views, half of whose variance is one factor of ±1.
func sharedFactor(rows, left, right int) (views []*dense.Matrix) {
	r := random.New(3).Rand()
	for _, width := range []int{left, right} {
		x := dense.New(dense.Float64, rows, width)
		for at := range x.F64 {
			x.F64[at] = (float64(at/width%2*2-1) + r.NormFloat64()) / math.Sqrt2
		}
		views = append(views, x)
	}
	return views
}

func (s setup) job(t *testing.T) (*modeltest.Run, error) {
	return modeltest.Job{Config: factorConfig, Sets: s.sets, Data: modeltest.Data(s.data...), Start: s.start}.Prepare(t)
}

func TestWhenTheVariationalSolverIsTheDefault(t *testing.T) {
	for set, want := range map[string]bool{
		"seed=2": true, "train.epochs=50": true, "model={type: gfa}": true, "model.shared_only=true": true,
		"train.solver=cd": false, "train.batch=10": false, "model.penalties=[]": false, "model.hidden_unit=bernoulli": false, "model.type=dwh": false,
	} {
		run := modeltest.Must(setup{sets: []string{set}, data: twoViews(33)}.job(t))
		if _, got := run.Trainer().(*factorTrainer); got != want {
			t.Errorf("with %s, it is %t", set, got)
		}
	}
	for set, advice := range map[string]string{
		"model.hidden_unit=bernoulli": "hidden_unit: gaussian", "model.penalties=[{type: l1, of: W}]": "takes no penalty",
		"model.constraints=[{type: non-negative, of: W}]": "takes no constraint", "data.views.0.unit=truncated-gaussian": "x is none",
	} {
		data := twoViews(33)
		data[0] = data[1]
		_, err := setup{sets: []string{"train.solver=variational", set}, data: data}.job(t)
		modeltest.Mentions(t, err, advice)
	}
}

func TestAFactorModelResumesSavesAndStartsAnother(t *testing.T) {
	s := setup{data: twoViews(200)}
	for i := range 20 {
		s.data[0].Set(7*i, i%5, math.NaN())
	}
	whole, paused := modeltest.Must(s.job(t)).End().(*Model), modeltest.Must(s.job(t))
	paused.Steps(4)
	assertSameParameters(t, whole, paused.HandOver(modeltest.Must(s.job(t))).End().(*Model), 0)
	features := encoded(t, whole, s.data)
	if found := modeltest.Must(whole.Describe()); found.Metrics["units.shared"] != 1 || !mat.Equal(features, encoded(t, modeltest.Reloaded(t, whole), s.data)) {
		t.Errorf("the saved model has other features, or the factor is not found: %v", found.Metrics)
	}
	s.start, s.sets = archiveOf(whole), []string{"train.epochs=1"}
	if again := encoded(t, modeltest.Must(s.job(t)).End().(*Model), s.data); !mat.EqualApprox(features, again, 0.1) {
		t.Error("a step from the fitted model gives other features")
	}
}

// With unit variances, the energy −(x W_x + y W_y)·h − b·x − c·h makes (x, y, h) normal, with the precision I less the weights.
func TestAJointlyGaussianEnergyIsConditionedExactly(t *testing.T) {
	weights, drive := dense.Of(3, 2, []float64{0.5, -0.2, 0.1, 0.4, -0.3, 0.3}), []float64{1, -1, 0.5, 0.2, -0.4}
	start := store.New()
	start.Put("A", weights.Slice(0, 2))
	start.Put("B", weights.Slice(2, 3))
	start.Put("a", dense.Of(1, 2, drive[:2]))
	start.Put("b", dense.Of(1, 1, drive[2:3]))
	start.Put("c", dense.Of(1, 2, drive[3:]))
	m, _ := setup{data: sharedFactor(10, 2, 1), start: start, text: `
data: {views: [{name: x}, {name: y}]}
model:
  type: energy
  hidden: 2
  hidden_unit: gaussian
  parameters: [{name: A, shape: [x, hidden]}, {name: B, shape: [y, hidden]}, {name: a, shape: [1, x]}, {name: b, shape: [1, y]}, {name: c, shape: [1, hidden]}]
  energy: -sum((x @ A + y @ B + c) * h, 1) - sum(a * x, 1) - sum(b * y, 1)
train: {epochs: 0}`}.train(t)
	precision := mat.NewSymDense(5, nil)
	for i := range 5 {
		precision.SetSym(i, i, 1)
	}
	for at, w := range weights.F64 {
		precision.SetSym(at/2, 3+at%2, -w)
	}
	var mean mat.VecDense
	modeltest.Must(0, mean.SolveVec(precision, mat.NewVecDense(5, drive)))
	joint, _ := distmv.NewNormalPrecision(mean.RawVector().Data, precision, nil)
	rest, _ := joint.ConditionNormal([]int{0, 2}, []float64{2, -1}, nil)

	given := []*dense.Matrix{dense.Of(1, 2, []float64{2, math.NaN()}), dense.Of(1, 1, []float64{-1})}
	filled := modeltest.Must(models.Impute(t.Context(), m, modeltest.Data(given...), "x"))
	got, want := slices.Concat(mat.Row(nil, 0, filled), encoded(t, m, given).F64), append([]float64{2}, rest.Mean(nil)...)
	if !mat.EqualApprox(mat.NewVecDense(4, got), mat.NewVecDense(4, want), 1e-5) {
		t.Errorf("x and h are %v, want %v", got, want)
	}
}

func TestStructureIsFairToANarrowViewAndHasAFloor(t *testing.T) {
	s := setup{data: sharedFactor(60, 1000, 20), sets: []string{"model={type: dwh, hidden: 1}", "train.epochs=0"}}
	for weight, want := range map[float64]string{math.Sqrt2: "units.shared", 5e-10: "units.dead"} {
		s.start = store.New()
		s.start.Put("W_x", dense.Of(1000, 1, slices.Repeat([]float64{weight}, 1000)))
		s.start.Put("W_y", dense.Of(20, 1, slices.Repeat([]float64{weight}, 20)))
		s.start.Put("b_x", dense.Of(1, 1000, slices.Repeat([]float64{-weight / 2}, 1000)))
		s.start.Put("b_y", dense.Of(1, 20, slices.Repeat([]float64{-weight / 2}, 20)))
		s.start.Put("c", dense.Of(1, 1, []float64{0}))
		found := modeltest.Must(modeltest.Must(s.job(t)).End().(*Model).Describe()).Metrics
		if share := math.Min(weight, 0.5); found[want] != 1 || math.Abs(found["explained.x"]-share) > 0.05 || math.Abs(found["explained.y"]-share) > 0.05 {
			t.Errorf("with weights of %g: %v", weight, found)
		}
	}
}
