package memory

import (
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/fault"
)

func TestNeedHeedsGOMEMLIMIT(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(256 << 20))
	if err := Need(200<<20, "a matrix"); err != nil {
		t.Fatal(err)
	}
	held := make([]byte, 100<<20)
	err := Need(200<<20, "a matrix")
	if !fault.IsInput(err) || !strings.Contains(err.Error(), "a matrix needs 200.0 MiB of memory, but GOMEMLIMIT leaves") {
		t.Errorf("with 100 MiB held, got %v", err)
	}
	runtime.KeepAlive(held)
	if err := Need(200<<20, "a matrix"); err != nil {
		t.Errorf("garbage counts as held: %v", err)
	}
}

func TestImpossibleSizes(t *testing.T) {
	for _, bytes := range []int64{Bytes(8, 1<<31, 1<<31), Bytes(4, -1), Bytes(1<<25, 1<<25), -1} {
		if Need(bytes, "it") == nil {
			t.Errorf("%d bytes were allowed", bytes)
		}
	}
	if got := Bytes(4, 600_000, 784); got != 1_881_600_000 || Format(got) != "1.8 GiB" {
		t.Errorf("got %d, or %s", got, Format(got))
	}
}

func TestNeedHeedsTheVariableWithAMargin(t *testing.T) {
	t.Setenv(Variable, strconv.Itoa(1<<30))
	if err := Need(800<<20, "it"); err != nil {
		t.Error(err)
	}
	if err := Need(990<<20, "it"); !fault.IsInput(err) || !strings.Contains(err.Error(), Variable+" leaves") {
		t.Errorf("nearly all of the limit gave %v", err)
	}
	t.Setenv(Variable, "4G")
	if err := Need(20<<20, "it"); err == nil || !strings.Contains(err.Error(), "whole number of bytes") {
		t.Errorf("a value with a unit gave %v", err)
	}
}

func TestConfineGivesTheCollectorTheLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(unlimited))
	t.Setenv(Variable, strconv.Itoa(1<<30))
	Confine()
	if soft := debug.SetMemoryLimit(-1); soft < 800<<20 || soft > 1<<30 {
		t.Errorf("the collector's limit is %s", Format(soft))
	}
	t.Setenv(Variable, strconv.Itoa(3<<29))
	if err := Need(1<<30, "it"); err != nil {
		t.Errorf("that limit counts as the user's: %v", err)
	}
}

func TestRecoverCatchesOnlyRefusals(t *testing.T) {
	attempt := func(f func()) (err error) {
		defer Recover(&err)
		f()
		return nil
	}
	if err := attempt(func() { Make[float64](1 << 44) }); !fault.IsInput(err) || !strings.Contains(err.Error(), "128.0 TiB") {
		t.Errorf("got %v", err)
	}
	defer func() {
		if p := recover(); p != "a bug" {
			t.Errorf("another panic became %v", p)
		}
	}()
	_ = attempt(func() { panic("a bug") })
}
