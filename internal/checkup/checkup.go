// Package checkup holds what harmonium check finds out about a model without training it.
package checkup

import (
	"context"
	"fmt"
)

// Checker is a trainer that can examine its model. It leaves itself as it was.
type Checker interface {
	Check(ctx context.Context) (*Report, error)
}

// Report is the outcome of a Checker.
type Report struct {
	Items []Item
	DOT   string // the graph, for Graphviz
}

// Item is one line of a Report.
type Item struct {
	Topic  string // such as "shape", "gradient" or "sampler"
	Text   string
	Failed bool
}

// Note adds an item that passed.
func (r *Report) Note(topic, format string, args ...any) {
	r.Items = append(r.Items, Item{Topic: topic, Text: fmt.Sprintf(format, args...)})
}

// Fail adds an item that did not.
func (r *Report) Fail(topic, format string, args ...any) {
	r.Items = append(r.Items, Item{Topic: topic, Text: fmt.Sprintf(format, args...), Failed: true})
}
