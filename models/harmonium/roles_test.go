package harmonium

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

// The references here are sums over every state, in plain loops over a model's parameters.

type parameters map[string]*mat.Dense

// pair returns a W b, or with a nil a, the bias term W b.
func (p parameters) pair(a []float64, name string, b []float64) (sum float64) {
	if a == nil {
		a = []float64{1}
	}
	for i, x := range a {
		sum += x * floats.Dot(p[name].RawRowView(i), b)
	}
	return sum
}

func bitRows(units int) (rows [][]float64) {
	for state := range 1 << units {
		row := make([]float64, units)
		for j := range row {
			row[j] = float64(state >> j & 1)
		}
		rows = append(rows, row)
	}
	return rows
}

// recurrent is an SA-MVH of two bits x, given a number u, the two rows before, and its own last hidden means.
const recurrent = `
precision: float64
data: {views: [{name: x}, {name: u}, {name: past}]}
model: {type: sa-mvh, hidden: 2, recurrent: true, start_sd: 1, switch_start: 0, penalties: []}
train: {epochs: 4, batch: 6, window: 3, optimizer: {type: adam, rate: 0.1}}
`

var someSequences = []int{5, 5, 5, 5, 2, 2, 5, 5, 5, 1, 1, 1}

// sequenceViews returns x and u for someSequences.
func sequenceViews() *dataset.Data {
	x, u, r := dense.New(dense.Float64, 12, 2), dense.New(dense.Float64, 12, 1), random.New(4).Rand()
	for i := range x.Rows {
		x.SetRow(i, []float64{float64(r.IntN(2)), float64(r.IntN(2))})
		u.Set(i, 0, 1+r.NormFloat64())
	}
	data := dataset.Of(dataset.View{Name: "x", Rows: x}, dataset.View{Name: "u", Rows: u, Given: true})
	data.Sequences = someSequences
	return data
}

func prepareRecurrent(t *testing.T, sets ...string) (*modeltest.Run, error) {
	return modeltest.Job{Config: recurrent, Sets: sets, Data: sequenceViews().WithLags("past", dataset.Lags{Of: "x", Steps: []int{1, 2}})}.Prepare(t)
}

// follow returns the log-likelihood and the hidden means of each row under recurrent.
func (p parameters) follow(data *dataset.Data) (logP, means []float64) {
	var past, r []float64
	for i := range data.Len() {
		if i == 0 || data.Sequences[i] != data.Sequences[i-1] {
			past, r = make([]float64, 4), make([]float64, 2)
		}
		row, u := mat.Row(nil, i, data.Views[0].Rows), mat.Row(nil, i, data.Views[1].Rows)
		var Z, own float64
		next := make([]float64, 2)
		for _, x := range bitRows(2) {
			for _, h := range bitRows(2) {
				gated := func(view int) []float64 {
					return []float64{h[0] / (1 + math.Exp(-p["s"].At(view, 0))), h[1] / (1 + math.Exp(-p["s"].At(view, 1)))}
				}
				mass := math.Exp(p.pair(x, "W_x", gated(0)) + p.pair(u, "W_u", gated(1)) + p.pair(past, "W_past", gated(2)) + p.pair(r, "W_r", h) +
					p.pair(u, "A_u_x", x) + p.pair(past, "A_past_x", x) + p.pair(r, "A_r_x", x) + p.pair(nil, "b_x", x) + p.pair(nil, "c", h))
				if Z += mass; slices.Equal(x, row) {
					own += mass
					floats.AddScaled(next, mass, h)
				}
			}
		}
		floats.Scale(1/own, next)
		logP, means, past, r = append(logP, math.Log(own/Z)), append(means, next...), append(row, past[:2]...), next
	}
	return logP, means
}

func assertNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || !(floats.Distance(got, want, math.Inf(1)) <= tolerance) {
		t.Errorf("%s:\ngot  %.4f\nwant %.4f", what, got, want)
	}
}

func cells(m mat.Matrix) []float64 { return dense.Values[float64](dense.From(m)) }

func byAIS(within float64) *models.Estimation {
	return &models.Estimation{Method: "ais", Chains: 20, Steps: 200, Within: within}
}

func TestARecurrentModelEqualsBruteForce(t *testing.T) {
	t.Parallel()
	run := modeltest.Must(prepareRecurrent(t))
	m, data := modeltest.Reloaded(t, run.End().(*Model)), sequenceViews()
	p := parameters(m.Parameters())
	logP, means := p.follow(data)
	l := modeltest.Must(m.LogLikelihood(t.Context(), data, nil, nil))
	assertNear(t, "the likelihoods", l.Rows, logP, 1e-10)
	assertNear(t, "the features", cells(modeltest.Must(m.Encode(t.Context(), data))), means, 1e-10)
	centered := *run.Trainer().(*trainer).model
	assertNear(t, "the likelihoods before the centres were folded in", modeltest.Must(centered.LogLikelihood(t.Context(), data, nil, nil)).Rows, logP, 1e-10)
	estimate := modeltest.Must(m.LogLikelihood(t.Context(), data, byAIS(0), random.New(1)))
	if assertNear(t, "the estimates", estimate.Rows, logP, 0.08); !l.Exact || estimate.Exact || l.Mean < estimate.Low || l.Mean > estimate.High {
		t.Errorf("the exact %g is not within %g to %g", l.Mean, estimate.Low, estimate.High)
	}

	// The last row of the first sequence is predicted from the rows before it, and sways no other row's score.
	other, x := sequenceViews(), modeltest.Must(m.Predict(t.Context(), data, "x"))
	expected := make([]float64, 2)
	for _, row := range bitRows(2) {
		dense.From(other.Views[0].Rows).SetRow(3, row)
		changed := modeltest.Must(m.LogLikelihood(t.Context(), other, nil, nil)).Rows
		floats.AddScaled(expected, math.Exp(changed[3]), row)
		assertNear(t, "the other rows", slices.Delete(changed, 3, 4), slices.Delete(slices.Clone(l.Rows), 3, 4), 0)
	}
	assertNear(t, "the prediction", mat.Row(nil, 3, x), expected, 1e-10)

	const count = 2000
	blank := dataset.Of(dense.Missing(3*count, 2), dense.Of(3*count, 1, slices.Repeat([]float64{1, -1, 0.5}, count))).Named("x", "u")
	for i := range blank.Len() {
		if blank.Sequences = append(blank.Sequences, i/3); i%3 == 0 { // Each sequence is led into by the same row.
			dense.From(blank.Views[0].Rows).SetRow(i, []float64{1, 0})
		}
	}
	drawn := modeltest.Must(m.Generate(t.Context(), blank, 20, random.New(1)))
	logP, _ = p.follow(drawn)
	seen, chances := map[[6]float64]float64{}, map[[6]float64]float64{}
	for i := range count {
		sequence := [6]float64(cells(drawn.Views[0].Rows)[6*i:])
		seen[sequence], chances[sequence] = seen[sequence]+1, math.Exp(logP[3*i+1]+logP[3*i+2])
	}
	for sequence, times := range seen {
		if want := count * chances[sequence]; math.Abs(times-want) > 1+4*math.Sqrt(want) || sequence[0] != 1 || sequence[1] != 0 {
			t.Errorf("%v was drawn %g times, want %.1f", sequence, times, want)
		}
	}
}

// assertFirstStep compares a first step of plain descent, at the rate 1, with the gradient of a loss.
func assertFirstStep(t *testing.T, run *modeltest.Run, loss func(parameters) float64, tolerance float64) {
	t.Helper()
	before := parameters(run.Trainer().(*trainer).model.Parameters())
	run.Steps(1)
	for name, after := range run.Trainer().(*trainer).model.Parameters() {
		values := before[name].RawMatrix().Data
		start := slices.Clone(values)
		want := fd.Gradient(nil, func(x []float64) float64 {
			copy(values, x)
			return loss(before)
		}, start, &fd.Settings{Formula: fd.Central})
		copy(values, start)
		assertNear(t, "the gradient in "+name, floats.SubTo(start, start, after.RawMatrix().Data), want, tolerance)
	}
}

var plainDescent = []string{"model.center=false", "train.optimizer={type: momentum, rate: 1, momentum: 0}", "train.shuffle=false", "train.solver=exact"}

func TestGradientsFlowBackThroughTheStates(t *testing.T) {
	t.Parallel()
	run := modeltest.Must(prepareRecurrent(t, append(plainDescent, "train.batch=12", "train.window=6")...))
	assertFirstStep(t, run, func(p parameters) float64 {
		logP, _ := p.follow(sequenceViews())
		return -stat.Mean(logP, nil)
	}, 1e-7)
}

// At the rate 0, the mean log Z of an epoch's steps is that of the rows only if every step has the right states.
func TestStatesAreCarriedFromWindowToWindow(t *testing.T) {
	t.Parallel()
	m := modeltest.Must(prepareRecurrent(t, append(plainDescent, "train.optimizer.rate=0", "train.shuffle=true", "train.batch=2", "train.window=2")...)).End().(*Model)
	l := modeltest.Must(m.LogLikelihood(t.Context(), sequenceViews(), nil, nil))
	assertNear(t, "log Z", []float64{m.Training.Metrics["log_partition"]}, []float64{l.LogPartition}, 1e-10)
}

func TestARecurrentRunResumesWithinASequence(t *testing.T) {
	t.Parallel()
	first := modeltest.Must(prepareRecurrent(t))
	first.Steps(3)
	assertSameParameters(t, first.HandOver(modeltest.Must(prepareRecurrent(t))).End().(*Model), first.End().(*Model), 0)
}

const deep = `
precision: float64
data: {views: [{name: x}]}
model: {type: efh, hidden: 2, latent: [{name: g, size: 2}, {name: top, size: 1}], start_sd: 1}
train: {epochs: 3, batch: 8, solver: {type: cd, persistent: true}, optimizer: {type: adam, rate: 0.1}}
`

var deepRows = []float64{1, 0, 1, 0, 0, 1, 1, 1, 1}

func prepareDeep(t *testing.T, copies int, sets ...string) (*modeltest.Run, error) {
	return modeltest.Job{Config: deep, Sets: sets, Data: dataset.Of(dense.Of(3*copies, 3, slices.Repeat(deepRows, copies)))}.Prepare(t)
}

// posterior returns the mass of a row under deep, and the means of h and of g given it.
func (p parameters) posterior(x []float64) (mass float64, hMeans, gMeans []float64) {
	_, units := p["b_g"].Dims()
	hMeans, gMeans = make([]float64, 2), make([]float64, units)
	for _, g := range bitRows(units) {
		for _, rest := range bitRows(3) {
			h, top := rest[:2], rest[2:]
			own := math.Exp(p.pair(x, "W_x", h) + p.pair(g, "W_g", h) + p.pair(top, "W_top", g) +
				p.pair(nil, "b_x", x) + p.pair(nil, "c", h) + p.pair(nil, "b_g", g) + p.pair(nil, "b_top", top))
			mass += own
			floats.AddScaled(hMeans, own, h)
			floats.AddScaled(gMeans, own, g)
		}
	}
	floats.Scale(1/mass, hMeans)
	floats.Scale(1/mass, gMeans)
	return mass, hMeans, gMeans
}

func (p parameters) deepLikelihoods(rows []float64) (logP []float64) {
	Z := 0.0
	for _, x := range bitRows(3) {
		mass, _, _ := p.posterior(x)
		Z += mass
	}
	for x := range slices.Chunk(rows, 3) {
		mass, _, _ := p.posterior(x)
		logP = append(logP, math.Log(mass/Z))
	}
	return logP
}

// With 2 units in g, the latent states are summed as missing cells are. With 9 they take a sum for each row, and chains.
func TestADeepModelEqualsBruteForce(t *testing.T) {
	t.Parallel()
	data := dataset.Of(dense.Of(3, 3, deepRows))
	for size, tolerance := range map[string]float64{"2": 1e-10, "9": 0.02} {
		m := modeltest.Reloaded(t, modeltest.Must(prepareDeep(t, 5, "model.latent.g.size="+size)).End().(*Model))
		p := parameters(m.Parameters())
		l := modeltest.Must(m.LogLikelihood(t.Context(), data, nil, nil))
		if assertNear(t, "the likelihoods", l.Rows, p.deepLikelihoods(deepRows), 1e-10); !l.Exact {
			t.Errorf("%s is not exact", l.Method)
		}
		_, h, g := p.posterior(deepRows[:3])
		assertNear(t, "h", cells(modeltest.Must(m.Encode(t.Context(), data)))[:2], h, tolerance)
		m.options.Features = "g"
		assertNear(t, "g", cells(modeltest.Must(m.Encode(t.Context(), data)))[:len(g)], g, tolerance)
		if size == "2" {
			x := cells(modeltest.Must(m.Sample(t.Context(), 2000, 40, random.New(1))).Views[0].Rows)
			times := 0.0
			for row := range slices.Chunk(x, 3) {
				if slices.Equal(row, deepRows[:3]) {
					times++
				}
			}
			assertNear(t, "the share of the first row in a sample", []float64{times / 2000}, []float64{math.Exp(l.Rows[0])}, 0.04)
			continue
		}
		bound := modeltest.Must(m.LogLikelihood(t.Context(), data, byAIS(0.01), random.New(1)))
		assertNear(t, "the bounds", bound.Rows, l.Rows, 0.1)
		modeltest.Mentions(t, bound.Method, "the sum over g, top", "lower bound")
	}
}

func TestADeepModelFollowsTheGradientOfItsLikelihood(t *testing.T) {
	t.Parallel()
	run := modeltest.Must(prepareDeep(t, 3000, append(plainDescent, "train.batch=9000", "model.missing.training=8")...))
	assertFirstStep(t, run, func(p parameters) float64 { return -stat.Mean(p.deepLikelihoods(deepRows), nil) }, 0.02)
}

func TestMultinomialLikelihoodsAreGivenEachRowsTotal(t *testing.T) {
	t.Parallel()
	counts := []float64{3, 0, 1, 0, 2, 0, 0, 0, 0, 1, 4, 2, 2, 1, 1}
	data := dataset.Of(dense.Of(5, 3, counts))
	m := modeltest.Reloaded(t, modeltest.Must(prepareCounts(t, data)).End().(*Model))
	p := parameters(m.Parameters())
	ways := func(x []float64) float64 {
		return math.Gamma(floats.Sum(x)+1) / math.Gamma(x[0]+1) / math.Gamma(x[1]+1) / math.Gamma(x[2]+1)
	}
	mass := func(x []float64) (sum float64) {
		for _, h := range bitRows(2) {
			sum += ways(x) * math.Exp(p.pair(x, "W_x", h)+p.pair(nil, "b_x", x)+p.pair(nil, "c", h))
		}
		return sum
	}
	var want, trivial []float64
	for x := range slices.Chunk(counts, 3) {
		Z, total := 0.0, floats.Sum(x)
		for a := 0.0; a <= total; a++ {
			for b := 0.0; a+b <= total; b++ {
				Z += mass([]float64{a, b, total - a - b})
			}
		}
		want, trivial = append(want, math.Log(mass(x)/Z)), append(trivial, math.Log(ways(x)*math.Pow(6, x[0])*math.Pow(7, x[1])*math.Pow(4, x[2])/math.Pow(17, total)))
	}
	assertNear(t, "the likelihoods", modeltest.Must(m.LogLikelihood(t.Context(), data, nil, nil)).Rows, want, 1e-10)
	assertNear(t, "the estimates", modeltest.Must(m.LogLikelihood(t.Context(), data, byAIS(0), random.New(1))).Rows, want, 0.05)
	assertNear(t, "those of independent words", modeltest.Must(m.Independent(data, data)), trivial, 1e-10)
	if x := cells(modeltest.Must(m.Sample(t.Context(), 1, 4, random.New(1))).Views[0].Rows); floats.Sum(x) != 3 {
		t.Errorf("the sample %v does not have the usual total", x)
	}
	counts[1] = math.NaN()
	modeltest.Mentions(t, m.Accepts(data), "row 1 of x has a missing cell")
}

func prepareCounts(t *testing.T, data *dataset.Data) (*modeltest.Run, error) {
	return modeltest.Job{Config: deep, Sets: []string{"model.latent=[]", "data.views.x.unit=multinomial", "train.solver=cd"}, Data: data}.Prepare(t)
}

func TestMixesOfRolesThatCannotBeRightAreRefused(t *testing.T) {
	t.Parallel()
	energy := "model={type: energy, energy: 'sum(r * x, 1)', states: [{name: r, size: 2, next: x}]}"
	for want, sets := range map[string][]string{
		"another distribution for each value of u": {"train.solver={type: cd, persistent: true}"},
		"would depend on g":                        {"model.latent=[{name: g, size: 2}]"},
		"a factor model has no given views":        {"model.hidden_unit=gaussian", "train.solver=variational"},
		"2 columns, the size of r":                 {energy, "model.states.r.next=u"},
		"mixed by `mean(x, 0)`":                    {energy, "model.states.r.next=x - mean(x, 0)"},
		"slab is never observed":                   {energy, "model.latent=[{name: slab, size: 1}]", "train.solver=pseudo-likelihood"},
	} {
		_, err := prepareRecurrent(t, sets...)
		if modeltest.Mentions(t, err, want); !errors.Is(err, models.ErrInput) {
			t.Errorf("%v is no input error", err)
		}
	}
	m := modeltest.Must(prepareRecurrent(t, energy, "train.epochs=0")).End().(*Model)
	data := sequenceViews()
	modeltest.Mentions(t, m.Accepts(dataset.Of(data.Views[0])), "conditioned on the view u")
	_, err := m.Predict(t.Context(), data, "u")
	modeltest.Mentions(t, err, "says nothing of it")
	_, err = m.LogLikelihood(t.Context(), data, &models.Estimation{Method: "ais", Reverse: true}, random.New(1))
	modeltest.Mentions(t, err, "reverse AIS")
	dense.From(data.Views[0].Rows).Set(3, 0, math.NaN())
	modeltest.Mentions(t, m.Accepts(data), "the states follow from x", "row 4")
}
