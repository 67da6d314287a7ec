package store

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

func sample(t *testing.T) (*Archive, string) {
	a := NewVersioned(Model, "v9")
	a.Put("W", dense.Of(2, 3, []float32{1, 2, 3, 4, 5, 6}))
	a.Under("state").PutInts("order", []int{3, -1})
	a.PutFloats("none.floats", nil)
	a.PutBytes("some.bytes", []byte{0, 255})
	a.PutStrings("some.names", []string{"é", "", "日本"})
	path := filepath.Join(t.TempDir(), "model.npz")
	if err := a.Write(path); err != nil {
		t.Fatal(err)
	}
	return a, path
}

func TestArchivesReadBack(t *testing.T) {
	a, path := sample(t)
	b, err := ReadVersioned(path, Model)
	if err != nil {
		t.Fatal(err)
	}
	w, _ := b.Matrix("W")
	order, _ := b.Ints("state.order")
	raw, _ := b.Bytes("some.bytes")
	names, _ := b.Under("some").Strings("names")
	none, err := b.Floats("none.floats")
	got := []any{b.Names(), w, order, raw, names, len(none), err}
	want := []any{a.Names(), dense.Of(2, 3, []float32{1, 2, 3, 4, 5, 6}), []int{3, -1}, []byte{0, 255}, []string{"é", "", "日本"}, 0, nil}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if err := b.Fill(dense.New(dense.Float64, 3, 2), "W"); err == nil || !strings.Contains(err.Error(), "W is 2×3, but this model needs 3×2") {
		t.Errorf("filling another shape: %v", err)
	}
}

func TestDamageIsNeverMisread(t *testing.T) {
	_, path := sample(t)
	whole, _ := os.ReadFile(path)
	for i := 0; i < len(whole); i += 7 {
		flipped := append([]byte{}, whole...)
		flipped[i] ^= 0x10
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			a, err := ReadVersioned(path, Model)
			var w []float64
			if err == nil {
				w, err = a.Floats("W")
			}
			switch {
			case err == nil && !reflect.DeepEqual(w, []float64{1, 2, 3, 4, 5, 6}):
				t.Fatalf("damage at byte %d was read as %v", i, w)
			case err != nil && (!fault.IsInput(err) || !strings.Contains(err.Error(), path)):
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	a, path := sample(t)
	a.PutInt("meta.format", Format+1)
	if err := a.Write(path); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadVersioned(path, Model); err == nil || !strings.Contains(err.Error(), "has format 3, written by Harmonium v9") {
		t.Errorf("got %v", err)
	}
}

func TestAFullDiskKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint.npz")
	if err := WriteBytes(path, []byte("good")); err != nil {
		t.Fatal(err)
	}
	err := WriteFile(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<17))
		return syscall.ENOSPC
	})
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "the disk is full") {
		t.Errorf("got %v", err)
	}
	kept, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(filepath.Dir(path)); string(kept) != "good" || len(left) != 1 {
		t.Errorf("the folder holds %v, and the file %q", left, kept)
	}
}

func TestTextStaysTextInCSV(t *testing.T) {
	for value, want := range map[any]string{"=1+1": "'=1+1", "@a": "'@a", "-1.5": "-1.5", "-a": "'-a", "a=b": "a=b", true: "1", 0.25: "0.25"} {
		if got := Cell(value); got != want {
			t.Errorf("Cell(%v) = %q, want %q", value, got, want)
		}
	}
}
