package generate

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font/gofont/gomono"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/random"
)

func part[T Generator](name string) T { return Generators.Default(name).Part.(T) }

func generate(t *testing.T, g Generator, seed uint64) *splits.Set {
	t.Helper()
	set, err := g.Generate(Env{Stream: random.New(seed), Precision: dense.Float64})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func column(m *dense.Matrix, j int) []float64 {
	return mat.Col(nil, j, mat.NewDense(m.Rows, m.Cols, m.F64))
}

func TestEveryGeneratorKeepsItsContract(t *testing.T) {
	for _, name := range Generators.Names() {
		t.Run(name, func(t *testing.T) {
			g := part[Generator](name)
			switch g := g.(type) {
			case *digits:
				g.Styles, g.Repeats, g.Test = 9, 2, 1
			case *lettersToDigits:
				g.Unlabeled, g.Rows, g.Test = 50, 20, 20
			}
			set := generate(t, g, 1)
			if !reflect.DeepEqual(set, generate(t, g, 1)) || reflect.DeepEqual(set.Train, generate(t, g, 2).Train) {
				t.Error("the rows do not follow the seed")
			}
			for _, split := range []*splits.Split{set.Train, set.Test, set.Learning()} {
				for i, view := range g.Views() {
					b := split.Views[i]
					if set.Names[i] != view.Name || !slices.Equal(b.Shape, view.Shape) || b.Len() != split.Len() {
						t.Errorf("view %s is not as described", view.Name)
					}
					if x := b.Matrix.F64; floats.HasNaN(x) || view.Unit == "bernoulli" && (floats.Min(x) < 0 || floats.Max(x) > 1) {
						t.Errorf("view %s runs from %g to %g", view.Name, floats.Min(x), floats.Max(x))
					}
				}
			}
			single, err := g.Generate(Env{Stream: random.New(1)})
			if err != nil || !reflect.DeepEqual(single.Test.Views[0].Matrix, set.Test.Views[0].Matrix.As(dense.Float32)) {
				t.Errorf("float32 rows are not the float64 ones rounded: %v", err)
			}
		})
	}
}

// explained returns the share of a view's variance that a factor explains.
func explained(split *splits.Split, view, factor int) (share float64) {
	m := split.Views[view].Matrix
	for j := range m.Cols {
		share += math.Pow(stat.Correlation(column(m, j), column(split.Latents, factor), nil), 2) / float64(m.Cols)
	}
	return share
}

func TestFactorsEnterTheViewsThatTheTruthNames(t *testing.T) {
	gaussian := part[*planted]("planted")
	gaussian.Count, gaussian.Factors = 4, "gaussian"
	for g, factors := range map[Generator]int{part[Generator]("planted"): 7, gaussian: 15, part[Generator]("sinusoids"): 3} {
		set := generate(t, g, 3)
		if len(set.Truth.Factors) != factors || set.Train.Len() != 2000 || set.Test.Len() != 1000 {
			t.Fatalf("%d factors, and %d and %d rows", len(set.Truth.Factors), set.Train.Len(), set.Test.Len())
		}
		for factor, edges := range set.Truth.Edges {
			for view, enters := range edges {
				if share := explained(set.Test, view, factor); enters != (share > 0.03) {
					t.Errorf("factor %s explains %.3f of view %d", set.Truth.Factors[factor], share, view)
				}
			}
		}
	}
}

func TestPlantedIsStandardisedWithTheNoiseAskedFor(t *testing.T) {
	g := part[*planted]("planted")
	g.Count, g.Columns = 1, 1
	set := generate(t, g, 4)
	if mean, sd := stat.PopMeanStdDev(set.Train.Views[0].Matrix.F64, nil); math.Abs(mean) > 1e-12 || math.Abs(sd-1) > 1e-12 {
		t.Errorf("mean %g, sd %g", mean, sd)
	}
	if got, want := explained(set.Train, 0, 0), 4/4.25; math.Abs(got-want) > 0.01 {
		t.Errorf("the factor explains %.3f, want %.3f", got, want)
	}
}

func TestDigitsAreThePapersSet(t *testing.T) {
	g := part[*digits]("digits")
	noisy := generate(t, g, 1).Train
	g.Lines, g.Repeats = 0, 1
	clean := generate(t, g, 1).Train
	if noisy.Len() != 11800 || clean.Len() != 1180 {
		t.Fatalf("%d and %d pairs", noisy.Len(), clean.Len())
	}
	for view := range 2 {
		seen := map[[side * side]float64]bool{}
		for i := range clean.Len() {
			pixels := clean.Views[view].Matrix.Slice(i, i+1).F64
			seen[[side * side]float64(pixels)] = true
			if ink := floats.Sum(pixels); ink < 20 || ink > 480 || floats.Sum(pixels[:side]) > 0 {
				t.Errorf("image %d of view %d has %.0f of ink, or touches the top", i, view, ink)
			}
		}
		if len(seen) < 1170 {
			t.Errorf("view %d has only %d different images", view, len(seen))
		}
		for i := range noisy.Len() {
			lines := map[int]bool{} // the columns of the Arabic image that changed, or the rows of the Roman one
			for p := range side * side {
				if noisy.Views[view].Matrix.At(i, p) != clean.Views[view].Matrix.At(i%1180, p) {
					lines[[]int{p % side, p / side}[view]] = true
				}
			}
			if len(lines) > 3 || noisy.Labels[i] != clean.Labels[i%1180] {
				t.Fatalf("image %d of view %d differs from its clean self in %d lines", i, view, len(lines))
			}
		}
	}
}

func TestDigitsFromFoldersOfFonts(t *testing.T) {
	dir := t.TempDir()
	g := &digits{Styles: 1, Repeats: 1, Fonts: []string{dir}}
	if err := os.WriteFile(filepath.Join(dir, "cut.ttf"), gomono.TTF[:5000], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := g.Generate(Env{Stream: random.New(1)}); fault.Key(err) != "fonts.0" || !strings.Contains(err.Error(), "holds no") {
		t.Errorf("a folder without a usable font gave %v", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "mono.TTF"), gomono.TTF, 0o600); err != nil {
		t.Fatal(err)
	}
	set, builtIn := generate(t, g, 1), generate(t, &digits{Styles: 3, Repeats: 1}, 1)
	if !reflect.DeepEqual(set.Train.Views[1].Matrix, builtIn.Train.Views[1].Matrix.Slice(20, 30)) || set.Hashes[dir] == "" {
		t.Error("the folder's font was not the one drawn, or was not hashed")
	}
}

func TestTooManyRowsIsAnInputError(t *testing.T) {
	g := &planted{Count: 10, Columns: 100000, Rows: 100000000}
	if _, err := g.Generate(Env{Stream: random.New(1)}); !fault.IsInput(err) {
		t.Errorf("got %v", err)
	}
}
