package npy

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"
	"testing/iotest"
)

func written(t testing.TB, a *Array) []byte {
	var out bytes.Buffer
	if err := Write(&out, a); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func samples() []*Array {
	long := make([]float32, 3*chunkBytes/4)
	long[len(long)-1] = 7
	return []*Array{
		Of([]float64{1, -2, 3, 4, 5, 6}, 2, 3), Of([]int64{-1, 1 << 62}), Of([]uint8{0, 255}, 1, 1, 2), Of([]string{"", "café", "猫😀"}),
		Scalar("text"), Scalar(float32(0.5)), Of([]float32{}, 0, 4), Of(long),
	}
}

func TestRoundTrip(t *testing.T) {
	for _, a := range samples() {
		content := written(t, a)
		if got, err := Read(iotest.HalfReader(bytes.NewReader(content))); err != nil || !reflect.DeepEqual(got, a) {
			t.Errorf("%s came back as %.10v, %v", a.header(), got, err)
		}
		if _, err := Read(bytes.NewReader(content[:len(content)-1])); !errors.Is(err, ErrShort) {
			t.Errorf("%s, cut short, gave %v", a.header(), err)
		}
	}
	if err := Write(new(bytes.Buffer), Of([]float32{1}, 2, 2)); err == nil {
		t.Error("a wrong shape was written")
	}
}

// TestAgainstNumPy uses a file that NumPy wrote, and reads it again as if it were in column order.
func TestAgainstNumPy(t *testing.T) {
	content, err := os.ReadFile("../../experiments/internal/data/testdata/v3.npy")
	if err != nil {
		t.Fatal(err)
	}
	for order, want := range map[string][]float32{"False": {1, 0, 3, 0, 5, 6}, "True": {1, 3, 5, 0, 0, 6}} {
		got, err := Read(strings.NewReader(strings.Replace(string(content), "False", fmt.Sprintf("%-5s", order), 1)))
		if err != nil || !reflect.DeepEqual(got, Of(want, 2, 3)) {
			t.Errorf("fortran_order %s gave %v, %v", order, got, err)
		}
	}
	ours := written(t, Of([]float32{1, 0, 3, 0, 5, 6}, 2, 3))
	if len(ours) != len(content) || !bytes.Equal(ours[128:], content[128:]) {
		t.Errorf("wrote %q, and NumPy %q", ours, content)
	}
}

func FuzzRead(f *testing.F) {
	for _, a := range samples()[:7] {
		f.Add(written(f, a))
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(128 << 20))
	f.Fuzz(func(t *testing.T, content []byte) {
		a, err := Read(bytes.NewReader(content))
		if err != nil {
			return
		}
		if again, err := Read(bytes.NewReader(written(t, a))); err != nil || again.Len() != a.Len() {
			t.Fatalf("%s cannot be read back: %v", a.header(), err)
		}
	})
}
