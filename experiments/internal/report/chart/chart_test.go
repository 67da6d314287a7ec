package chart

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
)

func TestTicks(t *testing.T) {
	for want, c := range map[string]struct {
		axis   Axis
		values []float64
	}{
		"0.2 0.4 0.6 0.8":      {Axis{}, []float64{0.1, math.NaN(), 0.9}},
		"0% 10% 20% 30%":       {Axis{Percent: true, Zero: true}, []float64{0.31}},
		"1 2":                  {Axis{Whole: true}, []float64{1, 2}},
		"-1 -0.5 0 0.5 1":      {Axis{}, nil},
		"0.01 0.1 1 10":        {Axis{Log: true}, []float64{0.005, 20}},
		"0 2e+20 4e+20 6e+20":  {Axis{Log: true}, []float64{0, 7e20}},
		"100 1000":             {Axis{Log: true, Marks: []float64{100, 101, 1000}}, []float64{100, 1000}},
		"1000.1 1000.2 1000.3": {Axis{Few: true}, []float64{1000.05, 1000.32}},
	} {
		a := &plot.New().X
		c.axis.fit(a, c.values, 6)
		var labels []string
		for _, tick := range a.Tick.Marker.Ticks(a.Min, a.Max) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	awkward := []float64{0, 1, 1 + 1e-15, -3, 5e-324, 1e-295, 1e-200, 9e299, -9e299, math.MaxFloat64, math.Inf(-1), math.NaN()}
	r := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		pick := func() []float64 { return []float64{awkward[r.IntN(len(awkward))], awkward[r.IntN(len(awkward))]} }
		x, y, axis := pick(), pick(), Axis{Log: r.IntN(2) == 0}
		series := []Series{{X: x, Y: y, Low: y, High: x}}
		for i, c := range []*Chart{
			Lines(axis, axis, series), Scatter(axis, axis, series, 2),
			Intervals(axis, []Row{{Value: x[0], Low: y[0], High: y[1]}}),
			Heat{Rows: []string{"a", "b"}, Values: [][]float64{x, y}}.Chart(),
		} {
			if svg, _, err := c.Render(); err != nil || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
				t.Errorf("chart %d of %v and %v on %+v is not finite: %v", i, x, y, axis, err)
			}
		}
	}
}

func TestSeriesNeverShareALook(t *testing.T) {
	for i := range MostSeries {
		for j := range i {
			a, b := lookOf(i, Series{}).stroke(), lookOf(j, Series{}).stroke()
			if a.Color == b.Color && slices.Equal(a.Dashes, b.Dashes) {
				t.Errorf("series %d and %d look the same", i, j)
			}
		}
	}
}

func TestLongNamesAreWrittenWhole(t *testing.T) {
	for _, classes := range []int{2, 20} {
		heat := Heat{XLabel: "predicted class", YLabel: "true class"}
		var rows []Row
		for i := range classes {
			name := fmt.Sprintf("invasive ductal carcinoma, subtype_%d of the left breast, untreated", i)
			heat.Rows, heat.Values = append(heat.Rows, name), append(heat.Values, make([]float64, classes))
			rows = append(rows, Row{Name: name, Value: 1})
		}
		heat.Columns = heat.Rows
		for times, c := range map[int]*Chart{1: Bars(Axis{}, rows), 2: heat.Chart()} {
			svg, _, err := c.Render()
			if bytes.Count(svg, []byte("<text textLength=")) != bytes.Count(svg, []byte("</text>")) {
				t.Error("some text does not state its length, so a wider font would clip it")
			}
			written := regexp.MustCompile(`<[^>]*>|\s`).ReplaceAllString(string(svg), "")
			for _, name := range heat.Rows {
				if got := strings.Count(written, strings.ReplaceAll(name, " ", "")); got != times || err != nil {
					t.Fatalf("%q is there %d times, want %d (%v)", name, got, times, err)
				}
			}
		}
	}
}

func TestLongLabelsKeepBothEnds(t *testing.T) {
	got := clean("first\n"+strings.Repeat("W", 500)+"last", 100)
	if !strings.HasPrefix(got, "first ") || !strings.HasSuffix(got, "last") || textStyle().Width(got) > 100 {
		t.Error(got)
	}
}
