package reuse

import (
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

func sample() *splits.Set {
	pictures := splits.Block{Images: []splits.Image{{Height: 1, Width: 2, Channels: 1, Pixels: []float32{0, 1}}}}
	numbers := splits.Block{Matrix: dense.Of(1, 2, []float64{0.1, 2}), Shape: []int{1, 2}, Columns: []string{"a", "\xff"}}
	return &splits.Set{
		Names: []string{"p", "n"}, Classes: []string{"c"}, Hashes: map[string]string{"f": "00"},
		Truth:     &splits.Truth{Factors: []string{"f"}, Edges: [][]bool{{true, false}}},
		Train:     &splits.Split{Views: []splits.Block{pictures, numbers}, Labels: []int{0}, IDs: []string{"s"}, Latents: dense.Of(1, 1, []float32{3})},
		Unlabeled: &splits.Split{Views: []splits.Block{numbers, pictures}},
	}
}

func TestDataAreMadeOnceAndAgainIfDamaged(t *testing.T) {
	dir := t.TempDir()
	var made, warned atomic.Int32
	get := func() {
		set, err := Get(t.Context(), dir, "key", func(string) { warned.Add(1) }, func(warn func(string)) (*splits.Set, error) {
			made.Add(1)
			warn("odd")
			time.Sleep(10 * time.Millisecond)
			return sample(), nil
		})
		if err != nil || !reflect.DeepEqual(set, sample()) {
			t.Errorf("got %+v, %v", set, err)
		}
	}
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(get)
	}
	if runs.Wait(); made.Load() != 1 || warned.Load() != 4 {
		t.Errorf("made %d times, with %d warnings", made.Load(), warned.Load())
	}
	if err := os.Truncate(filepath.Join(dir, "key.npz"), 100); err != nil {
		t.Fatal(err)
	}
	if get(); made.Load() != 2 {
		t.Error("a damaged file was used")
	}
}

func TestKeyFollowsContentsAndSettings(t *testing.T) {
	dir, keys := t.TempDir(), map[string]bool{}
	for _, c := range []struct {
		text    string
		setting int
	}{{"a", 1}, {"b", 1}, {"b", 2}, {"a", 1}} {
		if err := os.WriteFile(filepath.Join(dir, "file"), []byte(c.text), 0o666); err != nil {
			t.Fatal(err)
		}
		key, err := Key(c.setting, []string{dir})
		if err != nil {
			t.Fatal(err)
		}
		keys[key] = true
	}
	if len(keys) != 3 {
		t.Errorf("%d distinct keys, want 3", len(keys))
	}
}
