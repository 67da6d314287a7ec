package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// get asks for items from up to to, checks their values, and returns how many had to be computed.
func get(t *testing.T, dir string, from, to int, pause time.Duration) (computed int) {
	t.Helper()
	var items []Key
	for i := from; i < to; i++ {
		items = append(items, Key{byte(i), byte(i >> 8)})
	}
	results, err := Folder{Path: dir}.Get(t.Context(), Key{1}, items, func(missing []int) (values [][]byte, _ error) {
		time.Sleep(pause)
		computed += len(missing)
		for _, i := range missing {
			values = append(values, fmt.Append(nil, "value ", from+i))
		}
		return values, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range results {
		if string(value) != fmt.Sprint("value ", from+i) {
			t.Fatalf("item %d is %q", from+i, value)
		}
	}
	return computed
}

func TestOnlyNewItemsAreComputed(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ from, to, want int }{{0, 10, 10}, {2, 8, 0}, {5, 5000, 4990}, {0, 5000, 0}} {
		if got := get(t, dir, c.from, c.to, 0); got != c.want {
			t.Errorf("%d to %d: computed %d, want %d", c.from, c.to, got, c.want)
		}
	}
}

func TestDamageIsRepairedAndNeverRead(t *testing.T) {
	dir := t.TempDir()
	get(t, dir, 0, 3, 0)
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"+extension))
	sound, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range [][]byte{nil, sound[:len(sound)-4], bytes.Replace(sound, []byte("value 1"), []byte("value 7"), 1)} {
		if err := os.WriteFile(files[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if first, second := get(t, dir, 0, 3, 0), get(t, dir, 0, 3, 0); first != 3 || second != 0 {
			t.Errorf("computed %d and then %d", first, second)
		}
	}
}

func TestProcessesShareTheWork(t *testing.T) {
	const variable = "HARMONIUM_TEST_CACHE"
	if dir := os.Getenv(variable); dir != "" {
		fmt.Println("computed", get(t, dir, 0, 5, 200*time.Millisecond))
		return
	}
	t.Setenv(variable, t.TempDir())
	outputs := make(chan string)
	for range 3 {
		go func() {
			out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
			outputs <- fmt.Sprint(string(out), err)
		}()
	}
	if all := <-outputs + <-outputs + <-outputs; strings.Count(all, "computed 5") != 1 || strings.Count(all, "computed 0") != 2 {
		t.Error(all)
	}
}

func TestWaitingCanBeCancelled(t *testing.T) {
	f := Folder{Path: t.TempDir()}
	_, err := f.Get(t.Context(), Key{}, []Key{{}}, func([]int) ([][]byte, error) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		return f.Get(ctx, Key{}, []Key{{}}, nil)
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
