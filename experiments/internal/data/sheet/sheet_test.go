package sheet

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestGuardStopsEndlessExpansion(t *testing.T) {
	for compressed, limit := range map[int64]int64{100: freeExpansion, 1 << 20: maxRatio << 20} {
		n, err := io.Copy(io.Discard, Guard(endless{}, compressed))
		if err == nil || n != limit {
			t.Errorf("%d bytes expanded to %d, with the error %v; want it stopped at %d", compressed, n, err, limit)
		}
	}
}

func TestLineEndsSplitAcrossReads(t *testing.T) {
	lines := NewLines(iotest.OneByteReader(strings.NewReader("a\r\nb\r\rc\n\nd")))
	var got []string
	for lines.Next() {
		got = append(got, string(lines.Bytes()))
	}
	if want := []string{"a", "b", "", "c", "", "d"}; !slices.Equal(got, want) || lines.Err() != nil {
		t.Errorf("got %q, %v; want %q", got, lines.Err(), want)
	}
}
