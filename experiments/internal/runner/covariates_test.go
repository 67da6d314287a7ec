package runner

import (
	"fmt"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
)

// someUnits is a model whose features are some of its units.
type someUnits struct {
	models.Model
	units []int
}

func (m someUnits) FeatureUnits() []int { return m.units }

func TestFeaturesKeepTheNumbersOfTheirUnits(t *testing.T) {
	live, dead := []models.Link{{}, {Connected: true}}, []models.Link{{}, {}}
	for _, c := range []struct {
		model models.Model
		width int
		want  string
	}{
		{nil, 4, "unit [0 -1 2 3]"},
		{someUnits{units: []int{0, 3}}, 2, "unit [0 3]"},
		{someUnits{}, 4, "feature [0 1 2 3]"},
		{nil, 3, "feature [0 1 2]"},
	} {
		r := run{data: &splits.Set{Train: &splits.Split{}}}
		r.encoded = map[*splits.Split]*dense.Matrix{r.data.Train: dense.New(dense.Float64, 1, c.width)}
		r.findings.Structure = &models.Structure{Links: [][]models.Link{live, dead, live, live}}
		if f := r.featuresAsUnits(c.model); fmt.Sprint(f.Noun, " ", f.Units) != c.want {
			t.Errorf("got %s %v, want %s", f.Noun, f.Units, c.want)
		}
	}
}
