package console

import (
	"fmt"
	"strings"
	"time"
)

// Bar shows how far one task has come, and estimates the time left.
type Bar struct {
	log          *Log
	label        string
	start, shown time.Time
	first        int // the count at start, which is not 0 in a resumed run
}

// Bar starts a task.
func (l *Log) Bar(label string) *Bar { return &Bar{log: l, label: label} }

// Update is cheap enough to call at every step: detail is called only when a line is due.
func (b *Bar) Update(done, total int, detail func() string) {
	if b.log.quiet || total <= 0 {
		return
	}
	now := b.log.now()
	if b.start.IsZero() {
		b.start, b.first = now, done
		b.shown = now.Add(time.Second - lineEvery) // The first plain line comes after a second.
	}
	terminal := b.log.width != nil
	if since := now.Sub(b.shown); since < redrawEvery || !terminal && since < lineEvery {
		return
	}
	b.shown = now
	share := min(float64(done)/float64(total), 1)
	line := fmt.Sprintf("%3.0f%%", 100*share)
	if done > b.first {
		left := time.Duration(float64(now.Sub(b.start)) * float64(max(total-done, 0)) / float64(done-b.first))
		line += fmt.Sprintf("  %s left", left.Round(time.Second))
	}
	if detail != nil {
		line += "  " + detail()
	}
	if !terminal {
		b.log.println(b.label + " " + line)
		return
	}
	filled := int(share * barWidth)
	b.log.redraw(fmt.Sprintf("%s [%s%s] %s", b.label, strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), line))
}

// Wait shows what the task is waiting for. That time does not count towards the estimate.
func (b *Bar) Wait(what string) {
	b.Update(0, 1, func() string { return what })
	b.start = b.log.now()
}

// Close takes the bar off the screen.
func (b *Bar) Close() {
	b.log.mu.Lock()
	defer b.log.mu.Unlock()
	b.log.erase()
}
