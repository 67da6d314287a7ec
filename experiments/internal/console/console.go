// Package console writes progress, notes and warnings for a person: a line that is redrawn in a
// terminal, and plain lines anywhere else.
package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"
)

const (
	redrawEvery = 100 * time.Millisecond
	lineEvery   = 5 * time.Second
	barWidth    = 20
)

// Log is safe for concurrent use.
type Log struct {
	mu    sync.Mutex
	out   io.Writer
	quiet bool
	width func() int // of the terminal; nil if out is not one
	drawn int        // the length of the progress line now on screen
	now   func() time.Time
}

// New returns a Log on out, which may be nil. A quiet Log shows only warnings.
func New(out io.Writer, quiet bool) *Log {
	if out == nil {
		out = io.Discard
	}
	l := &Log{out: out, quiet: quiet, now: time.Now}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		l.width = func() int {
			if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return l
}

// Note writes a line, unless the Log is quiet.
func (l *Log) Note(line string) {
	if !l.quiet {
		l.println(line)
	}
}

// Notef is Note with a format.
func (l *Log) Notef(format string, args ...any) { l.Note(fmt.Sprintf(format, args...)) }

// Warn writes a warning.
func (l *Log) Warn(line string) { l.println("warning: " + line) }

func (l *Log) println(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.erase()
	fmt.Fprintln(l.out, Printable(line))
}

func (l *Log) redraw(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := []rune(Printable(line))
	text = text[:min(len(text), l.width()-1)]
	fmt.Fprintf(l.out, "\r%s%s", string(text), strings.Repeat(" ", max(l.drawn-len(text), 0)))
	l.drawn = len(text)
}

func (l *Log) erase() {
	if l.drawn > 0 {
		fmt.Fprintf(l.out, "\r%s\r", strings.Repeat(" ", l.drawn))
		l.drawn = 0
	}
}

// Printable replaces the control characters by which a name from a file could steer the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
