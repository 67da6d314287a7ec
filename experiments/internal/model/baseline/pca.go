package baseline

import (
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/pca"
)

// MostComponents returns how many components PCA or CCA can find in these rows.
func (r *Rows) MostComponents() int { return min(r.X.Rows, r.X.Cols) }

// PCA returns the projection on the first k principal components, and the share of the variance that they hold.
func PCA(rows *Rows, k int) (m *Projection, explained float64, err error) {
	components, err := pca.Fit(rows.X, k)
	if err != nil {
		return nil, 0, err
	}
	if components.Total > 0 {
		explained = kernel.Sum(components.Variances) / components.Total
	}
	return rows.projection(components.Mean, transposed(components.Components)), explained, nil
}
