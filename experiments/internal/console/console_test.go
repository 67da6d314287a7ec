package console

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// tenSeconds runs a task of 100 steps, of which the first 20 were done before, on a clock of its own.
func tenSeconds(l *Log) {
	now := time.Unix(0, 0)
	l.now = func() time.Time { return now }
	bar := l.Bar("training")
	for done := 20; done <= 100; done++ {
		bar.Update(done, 100, func() string { return "loss 1" })
		now = now.Add(125 * time.Millisecond)
	}
	bar.Close()
	l.Warn("bad \x1b[2Jname")
}

func TestPlainLinesOutsideATerminal(t *testing.T) {
	var out strings.Builder
	tenSeconds(New(&out, false))
	if want := "training  28%  9s left  loss 1\ntraining  68%  4s left  loss 1\nwarning: bad \ufffd[2Jname\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestATerminalLineIsRedrawnAndFits(t *testing.T) {
	var out strings.Builder
	l := New(&out, false)
	l.width = func() int { return 40 }
	tenSeconds(l)
	frames := strings.Split(out.String(), "\r")
	if want := "training [==========          ]  50%  6"; !slices.Contains(frames, want) || strings.Count(out.String(), "\n") != 1 {
		t.Errorf("no frame %q in %q", want, frames)
	}
}

func TestQuietShowsOnlyWarnings(t *testing.T) {
	var out strings.Builder
	l := New(&out, true)
	l.Note("read")
	tenSeconds(l)
	if !strings.HasPrefix(out.String(), "warning:") {
		t.Errorf("got %q", out.String())
	}
}
