// Package layers holds what a model is made of: families of units, blocks of them, declared parameters
// and dictionaries.
//
// Rows are samples. A block of units x has the conditional distribution
//
//	p(x | η) = base(x) exp(η·t(x) − B(η)),
//
// where the first statistic t₁ is always x itself. A [Family] states the support and the base measure,
// and an [Exponential] one also the log-partition B, the mean and how to draw. All of them are built as
// graph nodes, so that one definition gives values, derivatives and speed.
package layers
