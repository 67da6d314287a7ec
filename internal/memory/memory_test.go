package memory

import (
	"runtime"
	"runtime/debug"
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
