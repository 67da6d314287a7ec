package data

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/npy"
)

func npyHeader(descr, shape string) string {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	return npy.Magic + "\x01\x00" + string([]byte{byte(len(text)), 0}) + text
}

// pngClaiming returns a small picture whose header claims another size.
func pngClaiming(side uint32) string {
	content := []byte(greyPNG(0))
	binary.BigEndian.PutUint32(content[16:], side)
	binary.BigEndian.PutUint32(content[20:], side)
	binary.BigEndian.PutUint32(content[29:], crc32.ChecksumIEEE(content[12:29]))
	return string(content)
}

// zipClaiming returns an archive whose directory claims that its one array is a terabyte.
func zipClaiming(content string) string {
	var out strings.Builder
	z := zip.NewWriter(&out)
	w, _ := z.CreateRaw(&zip.FileHeader{Name: "x.npy", CompressedSize64: uint64(len(content)), UncompressedSize64: 1 << 40})
	_, _ = io.WriteString(w, content)
	z.Close()
	return out.String()
}

func allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestHugeClaimsAreRefusedUnderAMemoryCap(t *testing.T) {
	const memoryCap = 512 << 20
	runtime.GC()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(memoryCap))
	// Gzip files may be joined end to end, so 4 GiB need no time to pack.
	bomb := func(start, filling string) string {
		return gzipped(start) + strings.Repeat(gzipped(strings.Repeat(filling, 1<<20)), 4096)
	}
	for _, c := range []struct{ name, content, want string }{
		{"x.npy", npyHeader("<f8", "1000000000, 1000"), "claims an array of 1000000000×1000 float64"},
		{"x.npy", npyHeader("<f8", "4294967296, 4294967296"), "more than any file holds"},
		{"x.npy", npy.Magic + "\x02\x00\xff\xff\xff\xff", "header claims"},
		{"x.npy.gz", bomb(npyHeader("|u1", "4096, 1048576"), "\x00"), "GOMEMLIMIT"},
		{"x.npz", zipClaiming(npyHeader("<f8", "1000000, 100000")), "claims an array"},
		{"x.idx", "\x00\x00\x08\x03" + strings.Repeat("\x00\xff\xff\xff", 3), "claims an array"},
		{"x.mtx", market + "coordinate real general\n2000000000 2 1\n1 1 1\n", "GOMEMLIMIT"},
		{"x.mtx", market + "coordinate real general\n9999999999 2 1\n1 1 1\n", "the limits are"},
		{"x.svm", "1 99999999999:1\n", "past the limit"},
		{"x.mat", "\x00\x00\x00\x00\xff\xff\xff\x7f\xff\xff\xff\x7f\x00\x00\x00\x00\x02\x00\x00\x00x\x00", "ends too soon"},
		{"x.png", pngClaiming(100000), "claims 100000×100000 pixels"},
		{"x.png", pngClaiming(11000), "GOMEMLIMIT"},
		{"x.csv.gz", bomb("", "0"), "longer than the limit"},
		{"x.csv.gz", bomb("1\n", "\n"), "empty lines"},
	} {
		var err error
		bytes := allocated(func() { _, _, err = load(t, files{c.name: c.content}, one(File(c.name))) })
		if wantError(t, err, c.name, c.want); bytes > memoryCap/2 {
			t.Errorf("%s: refusing it took %d bytes", c.want, bytes)
		}
	}
}

// writeLarge writes a view of 784 columns as .npy or CSV.
func writeLarge(t testing.TB, name string, rows int) string {
	path := filepath.Join(t.TempDir(), name)
	f, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	header, row := "", strings.Repeat("0.25,", 783)+"1\n"
	if filepath.Ext(name) == ".npy" {
		header, row = npyHeader("<f4", fmt.Sprint(rows, ", 784")), strings.Repeat("\x00\x00\x80\x3e", 784)
	}
	_, err = f.WriteString(header)
	for i := 0; i < rows && err == nil; i++ {
		_, err = f.WriteString(row)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// loadAndSplit returns all that was allocated, garbage included, as a multiple of the data's size.
func loadAndSplit(t testing.TB, path string, rows int) float64 {
	return float64(allocated(func() {
		set, err := Load(one(File(path)))
		if err == nil {
			err = Split(set, SplitOptions{Test: 0.5}, rand.NewPCG(1, 0))
		}
		if err != nil || set.Train.Len()+set.Test.Len() != rows {
			t.Fatal(err)
		}
	})) / float64(4*784*rows)
}

func TestLoadingMakesNoSecondCopy(t *testing.T) {
	const rows = 8000
	for _, name := range []string{"x.npy", "x.csv"} {
		if ratio := loadAndSplit(t, writeLarge(t, name, rows), rows); ratio > 1.5 {
			t.Errorf("%s: allocated %.2f times the data", name, ratio)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, c := range []struct {
		name string
		rows int
	}{{"60000.csv", 60_000}, {"60000.npy", 60_000}, {"600000.npy", 600_000}} {
		b.Run(c.name, func(b *testing.B) {
			path, ratio := writeLarge(b, c.name, c.rows), 0.0
			for b.Loop() {
				ratio = loadAndSplit(b, path, c.rows)
			}
			b.ReportMetric(ratio, "allocated/data")
		})
	}
}

// TestDeflatesBestRatioIsAllowed measures, but does not read, 300 MB that pack about a thousandfold.
func TestDeflatesBestRatioIsAllowed(t *testing.T) {
	content := gzipped(npyHeader("<f8", "300, 131072")) + strings.Repeat(gzipped(strings.Repeat("\x00", 10<<20)), 30)
	if _, err := packed.NPY(sheet.InMemory([]byte(content)), false); err != nil {
		t.Error(err)
	}
}

func TestLiningUpRowsCountsAgainstMemory(t *testing.T) {
	var content strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&content, "s%d,1\n", i)
	}
	contents := files{"x.csv": content.String()}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(stats.Sys-stats.HeapIdle) + 60<<20))
	_, _, err := load(t, contents, one(at("x.csv", Source{ID: "0"})))
	wantError(t, err, "x.csv", "lining up its 200000 rows")
}
