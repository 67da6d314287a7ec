// Package optim holds whatever changes parameters.
//
// For an energy, a [Solver] such as [CD] builds a loss whose gradient is the learning signal, and an
// [Optimizer] such as [Momentum] or [Adam] follows it. A [Trainer] joins the two with the penalties into one
// graph for the whole step, with noise as its inputs. [CD.Bind] offers the same step to a plain Gorgonia
// program, as a gorgonia.Solver around any other.
//
// A [Descent] is the half of that which needs no energy: it minimises any loss in any parameters, under penalties and
// constraints.
//
// For sparse coding there are solvers for the codes and for the atoms. Everything is minimised.
package optim
