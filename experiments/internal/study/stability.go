package study

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// census counts a model's hidden units by the views that they reach, such as "a+b".
type census map[string]int

const deadUnits = "(none)"

// readCensus reads a run's structure.csv.
func readCensus(path string) (census, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	reader := csv.NewReader(f)
	reader.FieldsPerRecord = 5 // unit, view, gate, norm, connected
	records, err := reader.ReadAll()
	if err != nil || len(records) == 0 {
		return nil, fmt.Errorf("%s is damaged, so it is left out of the structure's stability", path)
	}
	reached := map[string][]string{}
	for _, record := range records[1:] {
		unit := record[0]
		views := reached[unit]
		if record[4] == "1" {
			views = append(views, record[1])
		}
		reached[unit] = views
	}
	counts := census{}
	for _, views := range reached {
		if views == nil {
			views = []string{deadUnits}
		}
		counts[strings.Join(views, "+")]++
	}
	return counts, nil
}

// overlap returns the share of units that can be paired, across two models, with one that reaches the same views.
func (a census) overlap(b census) float64 {
	paired, sizeA, sizeB := 0, 0, 0
	for views, n := range a {
		paired, sizeA = paired+min(n, b[views]), sizeA+n
	}
	for _, n := range b {
		sizeB += n
	}
	return float64(paired) / float64(max(sizeA, sizeB, 1))
}

// addStability says how far a cell's structure repeats across seeds.
func (s *study) addStability(sum *summary, c *cell) {
	var seeds []census
	kinds := census{}
	for _, r := range sum.chosen[c] {
		if r == nil {
			continue
		}
		counts, err := readCensus(filepath.Join(s.runDir(r), "structure.csv"))
		if err == nil {
			seeds = append(seeds, counts)
			maps.Copy(kinds, counts)
		} else if !os.IsNotExist(err) {
			sum.warnings = append(sum.warnings, err.Error())
		}
	}
	for _, views := range slices.Sorted(maps.Keys(kinds)) {
		units := make([]float64, len(seeds))
		for i, counts := range seeds {
			units[i] = float64(counts[views])
		}
		e := estimateOf(units)
		sum.structure = append(sum.structure, c.labelled(asWritten, views, e.mean, e.sd, e.n))
	}
	if len(seeds) < 2 {
		return
	}
	agreements := make([]float64, len(seeds))
	for i, own := range seeds {
		var overlaps []float64
		for _, other := range slices.Delete(slices.Clone(seeds), i, i+1) {
			overlaps = append(overlaps, own.overlap(other))
		}
		agreements[i] = stat.Mean(overlaps, nil)
	}
	e := estimateOf(agreements)
	e.low, e.high = math.NaN(), math.NaN() // The seeds' values share their pairs, so Student's interval does not hold.
	sum.rows = append(sum.rows, row{c, stabilityMetric, e, estimateOf(nil)})
}
