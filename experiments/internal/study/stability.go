package study

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/assign"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
)

// units is the hidden units of one run.
type units struct {
	reach      []string      // the views of each, such as "a+b"
	signatures *dense.Matrix // a row for each, such that the product of two rows says how alike their units are
}

const deadUnits = "(none)"

// readUnits returns nil if the run's model has no structure. A unit is known by the direction of its loadings. Where each seed
// plants factors in other directions, it is known by its correlations with those factors.
func readUnits(dir string) (*units, error) {
	if _, err := os.Stat(filepath.Join(dir, runner.StructureFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	saved, err := runner.Open(dir)
	if err != nil {
		return nil, err
	}
	structured, ok := saved.Model.(models.Structured)
	if !ok {
		return nil, nil
	}
	s, err := structured.Structure()
	if err != nil {
		return nil, err
	}
	u := &units{signatures: directions(s)}
	for unit := range s.Links {
		var views []string
		for _, k := range s.Reach(unit) {
			views = append(views, s.Views[k])
		}
		if views == nil {
			views = []string{deadUnits}
		}
		u.reach = append(u.reach, strings.Join(views, "+"))
	}
	if a, err := store.Read(filepath.Join(dir, runner.FeaturesFile)); err == nil && a.Has(runner.PlantedKey) {
		if planted, err := a.Matrix(runner.PlantedKey); err == nil && planted.Rows == len(u.reach) {
			u.signatures = planted
		}
	}
	return u, nil
}

// directions returns each unit's loadings with norm 1, in which a view weighs by the share of it that the unit explains.
func directions(s *models.Structure) *dense.Matrix {
	var views []*dense.Matrix
	for k, loadings := range s.Loadings {
		x := dense.From(loadings).As(dense.Float64).Clone()
		for unit, links := range s.Links {
			if links[k].Variance > 0 { // A model of format 1 does not say.
				setNorm(x.Slice(unit, unit+1).F64, math.Sqrt(links[k].Variance))
			}
		}
		views = append(views, x)
	}
	all := dense.Join(views...)
	for unit := range all.Rows {
		setNorm(all.Slice(unit, unit+1).F64, 1)
	}
	return all
}

func setNorm(x []float64, norm float64) {
	if now := floats.Norm(x, 2); now > 0 {
		floats.Scale(norm/now, x)
	}
}

func (u *units) live() (live []int) {
	for unit, views := range u.reach {
		if views != deadUnits {
			live = append(live, unit)
		}
	}
	return live
}

// alike is the likeness from which two units count as the same one.
const alike = 0.8

// overlap returns the share of live units that have a twin in the other model: one that is alike, and reaches the same views.
// It is 0 if there are none.
func (u *units) overlap(other *units) float64 {
	own, others := u.live(), other.live()
	if own == nil || others == nil || u.signatures.Cols != other.signatures.Cols {
		return 0
	}
	likeness := dense.Product(u.signatures.Take(own), false, other.signatures.Take(others), true)
	twins := make([][]float64, len(own))
	for i := range twins {
		twins[i] = make([]float64, len(others))
		for j := range others {
			if math.Abs(likeness.At(i, j)) >= alike && u.reach[own[i]] == other.reach[others[j]] {
				twins[i][j] = 1
			}
		}
	}
	paired := 0.0
	for i, j := range assign.Best(twins) {
		if j >= 0 {
			paired += twins[i][j]
		}
	}
	return paired / float64(max(len(own), len(others)))
}

// addStability says how far a cell's structure repeats across seeds.
func (s *study) addStability(sum *summary, c *cell) {
	var seeds []*units
	counts := map[string][]float64{} // of the units that reach some views, in each seed
	for _, r := range sum.chosen[c] {
		if r == nil {
			continue
		}
		if u, err := readUnits(s.runDir(r)); err != nil {
			sum.warnings = append(sum.warnings, fmt.Sprintf("%s is left out of the structure's stability: %v", s.runDir(r), err))
		} else if u != nil {
			seeds = append(seeds, u)
		}
	}
	for i, u := range seeds {
		for _, views := range u.reach {
			if counts[views] == nil {
				counts[views] = make([]float64, len(seeds))
			}
			counts[views][i]++
		}
	}
	for _, views := range slices.Sorted(maps.Keys(counts)) {
		e := estimateOf(counts[views])
		sum.structure = append(sum.structure, c.labelled(asWritten, views, e.mean, e.sd, e.n))
	}
	if len(seeds) < 2 {
		return
	}
	overlaps := make([][]float64, len(seeds))
	for i, own := range seeds {
		for j, other := range seeds[:i] {
			overlap := own.overlap(other)
			overlaps[i], overlaps[j] = append(overlaps[i], overlap), append(overlaps[j], overlap)
		}
	}
	agreements := make([]float64, len(seeds))
	for i := range seeds {
		agreements[i] = stat.Mean(overlaps[i], nil)
	}
	e := estimateOf(agreements)
	e.low, e.high = math.NaN(), math.NaN() // The seeds' values share their pairs, so Student's interval does not hold.
	sum.rows = append(sum.rows, row{c, stabilityMetric, e, estimateOf(nil)})
}
