// Package linear holds the simple models that learned features are compared with: the raw views, principal components
// (PCA), canonical correlations (CCA) and sparse filtering. Each but the first starts from a linear map of the views.
package linear

import (
	"context"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/design"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// The names of the kinds.
const (
	rawName       = "raw"
	pcaName       = "pca"
	ccaName       = "cca"
	filteringName = "sparse-filtering"
)

const (
	defaultComponents = 100
	defaultShrinkage  = 0.5
	defaultEpochs     = 100
)

func init() {
	for name, summary := range map[string]string{
		rawName:       "the preprocessed views, side by side",
		pcaName:       "principal components of the views, or of patches",
		ccaName:       "regularised multi-view canonical correlation analysis",
		filteringName: "sparse filtering, by L-BFGS",
	} {
		models.Kinds.Register(name, summary, func() models.Kind { return newOptions(name, 0) })
	}
}

// Options describes one of the models. Start from Raw, PCA, CCA or SparseFiltering. A field's for tag lists the ones
// that read it.
type Options struct {
	Precision string `option:"precision" section:"." help:"the type of data and parameters" choices:"float32,float64"`

	Hidden    int             `option:"hidden" help:"components or filters; by default 100, or as many as the data allow" min:"1" max:"1000000" for:"pca,cca,sparse-filtering"`
	InitFrom  string          `option:"init_from,path" help:"an .npz file or a run's folder with starting values, named as in model.npz" for:"sparse-filtering"`
	Patches   *models.Patches `option:"patches" help:"learn from small squares of the images, and pool their codes over regions" for:"pca,sparse-filtering"`
	Shrinkage float64         `option:"shrinkage" help:"the share of each view's covariance that is replaced by a sphere" min:"0" max:"1" for:"cca"`

	Epochs int    `option:"epochs" section:"train" help:"steps of L-BFGS, each on all the rows; 0 keeps the starting values" min:"0" max:"1000000000" for:"sparse-filtering"`
	Engine string `option:"engine" section:"train" help:"what runs the graph: our executor, or Gorgonia's TapeMachine" choices:"fast,tape" for:"sparse-filtering"`

	name string
}

func newOptions(name string, hidden int) *Options {
	return &Options{name: name, Precision: "float64", Hidden: hidden, Shrinkage: defaultShrinkage, Epochs: defaultEpochs, Engine: "fast"}
}

// Raw returns the options of the model whose features are the views side by side, with a column's mean in each of its
// missing cells.
func Raw() *Options { return newOptions(rawName, 0) }

// PCA returns the options of the projection on the first principal components. 0 asks for the default number.
func PCA(components int) *Options { return newOptions(pcaName, components) }

// CCA returns the options of regularised multi-view canonical correlation analysis, in Carroll's MAXVAR form: the
// principal components of the views once each is whitened.
//
// A view with covariance C and d columns is whitened by (1 − Shrinkage) C + Shrinkage (tr C / d) I. For
// two views without shrinkage, a feature is the sum of a pair of canonical variates over √2, and its
// variance is 1 + their correlation. Full shrinkage gives PCA of views scaled to unit mean variance.
func CCA(components int) *Options { return newOptions(ccaName, components) }

// SparseFiltering returns the options of sparse filtering (Ngiam et al., 2011).
func SparseFiltering(filters int) *Options { return newOptions(filteringName, filters) }

// Fit is models.Fit for these options.
func (o *Options) Fit(ctx context.Context, data *dataset.Data, stream *random.Stream, options ...models.Option) (*Model, error) {
	fitted, err := models.Fit(ctx, registry.Choice[models.Kind]{Name: o.name, Part: o}, data, stream, options...)
	m, _ := fitted.(*Model)
	return m, err
}

func (o *Options) newModel(info *models.Info) *Model {
	return &Model{Info: info, name: o.name, design: design.Design{Info: info, Precision: dense.PrecisionNamed(o.Precision)}}
}

// Prepare implements models.Kind.
func (o *Options) Prepare(job *models.Job) (models.Trainer, error) {
	m := o.newModel(job.Info)
	switch {
	case o.Patches != nil && o.name != pcaName && o.name != filteringName:
		return nil, fault.Atf("model.patches", "%s does not learn from patches; use pca or sparse-filtering", o.name)
	case o.name == rawName:
		return m.prepareRaw(job)
	case o.name == ccaName && len(job.Info.Views) < 2:
		return nil, fault.Atf("model.type", "cca relates two or more views, and there is one; use pca")
	}
	x, err := m.design.Learn(job.Data, o.Patches, job.Stream)
	if err != nil {
		return nil, err
	}
	if x.Rows < 2 {
		return nil, fault.Atf("data", "%s needs at least 2 rows to learn from", o.name)
	}
	if o.name == filteringName {
		return o.prepareFiltering(m, x, job.Stream)
	}
	return o.prepareComponents(m, x)
}

// prepareRaw passes over any unlabeled rows, which teach this model nothing and need not be as wide as the others.
func (m *Model) prepareRaw(job *models.Job) (models.Trainer, error) {
	x, err := m.design.Join(job.Target)
	if err != nil {
		return nil, err
	}
	m.mean = x.Statistics().Means
	return models.Direct(m, func(context.Context) (*models.Findings, error) { return nil, nil }), nil
}
