package model

// Labelled is a model that has the labels as one more view, after those of the data. That view is never given to it,
// but Predict takes its index as a target, and Sample returns it.
type Labelled interface {
	// LabelView returns the view's name and the class of each of its columns, or "" if there is no such view.
	LabelView() (name string, classes []string)
}
