package data

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
	"github.com/harmonium/harmonium/random"
)

func TestALargeSparseFileGivesItsCellsWithoutHoldingThem(t *testing.T) {
	const text = "%%MatrixMarket matrix coordinate real general\n3000 2000 5\n3000 2 1.5\n1 2000 -2\n3000 2 0.25\n7 1 NaN\n2 1 0\n"
	for _, transposed := range []bool{false, true} {
		m := mustLoad(t, files{"x.mtx": text}, one(at("x.mtx", Source{Transpose: transposed}))).Train.Views[0].Matrix
		cell := m.At
		if transposed {
			cell = func(i, j int) float64 { return m.At(j, i) }
		}
		if !m.IsLazy() || cell(2999, 1) != 1.75 || cell(0, 1999) != -2 || !math.IsNaN(cell(6, 0)) || cell(1, 0) != 0 || cell(2999, 1999) != 0 {
			t.Errorf("transposed %v: lazy %v, with %v, %v and %v", transposed, m.IsLazy(), cell(2999, 1), cell(0, 1999), cell(6, 0))
		}
	}
}

func TestAnArrayTooLargeForMemoryIsMapped(t *testing.T) {
	const rows, cols = 4000, 4000 // 128 MB in float64
	cells := make([]uint8, rows*cols)
	for i := range cells {
		cells[i] = uint8((i/cols + 3*(i%cols)) % 101)
	}
	var content bytes.Buffer
	if err := npy.Write(&content, npy.Of(cells, rows, cols)); err != nil {
		t.Fatal(err)
	}
	dir := write(t, files{"x.npy": content.String()})
	t.Setenv(memory.Variable, strconv.Itoa(256<<20))
	request := one(at("x.npy", Source{}))
	request.Env = Env{Folders: []string{dir}, Precision: dense.Float64}
	set, err := Load(request)
	if err == nil {
		err = Split(set, SplitOptions{Test: 0.1}, random.New(1))
	}
	if err != nil {
		t.Fatal(err)
	}
	m := set.Test.Views[0].Matrix
	for i, origin := range set.Test.Origins {
		if got, want := m.At(i, 7*i), float64(cells[origin*cols+7*i]); !m.IsLazy() || got != want {
			t.Fatalf("lazy %v: row %d has %v, want %v", m.IsLazy(), i, got, want)
		}
	}
	if err := os.Truncate(filepath.Join(dir, "x.npy"), 0); err != nil {
		t.Skip("this system keeps a mapped file whole:", err)
	}
	err = func() (err error) {
		defer memory.Recover(&err)
		return fmt.Errorf("a row of a lost file has %v", m.At(0, 0))
	}()
	if !fault.IsInput(err) {
		t.Error(err)
	}
}
