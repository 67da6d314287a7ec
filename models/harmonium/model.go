package harmonium

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// Model is a trained energy. Its parameters are those of the plain equations, with any centring folded in.
//
// Its methods take data in which NaN is a missing cell. If the views are named, any of them may be left out, and is then
// missing from every row. What is missing is inferred. A given view is always needed, and with lags or states the rows are read
// in the order of their Sequences.
type Model struct {
	*models.Info
	options  *Options
	views    []models.View // those of Info, and then any label view
	energy   *objectives.Energy
	samplers []samplers.Sampler // for each view; nil where the choice is automatic
	means    [][]float64        // of the columns of each of the energy's views, in training: where missing cells and chains start
	noise    float64            // the most that a prediction has had; see inference.Expectation
	units    []int              // the features that are kept; nil for all
	doubts   *dense.Matrix      // of a model that the variational solver fitted, with a row for each view; see factor.Model

	explained *explanation    // nil in a file of format 1, and until it is first asked for
	learned   []*dense.Matrix // the rows to measure it on, until then
}

var _ interface {
	models.Model
	models.Describer
	models.Imputer
	models.Predictor
	models.Sampler
	models.Scorer
	models.Structured
} = (*Model)(nil)

// Energy returns the model's energy, from which packages objectives and samplers can derive anything else. Under the
// solver Variational, only the views' distributions given h follow from it.
func (m *Model) Energy() *objectives.Energy { return m.energy }

// Parameters returns a copy of each parameter, under its name in the formula. A preset has W_x and b_x for a view x,
// c, and in SA-MVH the switches s.
func (m *Model) Parameters() map[string]*mat.Dense {
	copies := map[string]*mat.Dense{}
	for _, p := range slices.Concat(m.energy.Parameters(), m.energy.Centers()) {
		copies[p.Name()] = mat.DenseCopyOf(matrix(p))
	}
	return copies
}

// LabelView returns the name of the view that holds the labels and the class of each of its columns, or "" if there is
// none. That view is never given to the model, but Predict takes it as a target, and Sample returns it.
func (m *Model) LabelView() (name string, classes []string) {
	if m.options.LabelView == "" {
		return "", nil
	}
	labels := m.views[len(m.views)-1]
	return labels.Name, labels.Columns
}

func matrix(p *graph.Parameter) *dense.Matrix { return dense.FromTensor(p.Tensor()) }

func (m *Model) hiddenUnits() int {
	if h := m.energy.Hidden(); h >= 0 {
		return m.energy.Blocks()[h].Size
	}
	return 0
}

// joint returns the distribution in which missing cells are inferred.
func (m *Model) joint() inference.Joint {
	missing := m.options.Missing
	return inference.Joint{
		Energy: m.energy, Samplers: m.samplers, Means: m.means, Engine: setting.Engine(m.options.Engine),
		Draws: missing.Method == "gibbs", Sweeps: missing.Sweeps, TrainingSweeps: missing.Training,
	}
}

// Accepts implements models.Model.
func (m *Model) Accepts(data *dataset.Data) error {
	rows, err := m.aligned(data)
	if err != nil {
		return err
	}
	return cmp.Or(m.checkGiven(rows), m.fillTotals(rows))
}

// matrices returns the rows of each of the energy's views, in the model's precision. The label view, the latent blocks, the
// view named ignored and any that the data lack are missing. Lags and states still come from the earlier rows of the ignored view.
func (m *Model) matrices(data *dataset.Data, ignored string) ([]*dense.Matrix, error) {
	rows, err := m.aligned(data)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.checkGiven(rows), m.fillTotals(rows)); err != nil {
		return nil, err
	}
	states, err := m.newScanner()
	if err == nil {
		err = states.fill(rows, data.Sequences)
	}
	if k := slices.Index(m.Names(), ignored); k >= 0 && err == nil {
		rows[k] = dense.Missing(data.Len(), rows[k].Cols).As(m.options.precision())
		err = m.fillTotals(rows)
	}
	return rows, err
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
