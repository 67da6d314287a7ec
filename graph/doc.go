// Package graph builds Gorgonia graphs safely, differentiates them, and runs them fast.
//
// A [Builder] makes stock Gorgonia nodes. Every value that it makes is a matrix, elementwise operations broadcast
// as in NumPy, and reductions keep both dimensions. Calls chain: after a mistake every method returns nil, and
// [Builder.Err] returns the first error.
//
// [Builder.Grad] is a reverse pass over each op's SymDiff. Unlike gorgonia.Grad it can be repeated and nested, and
// it differentiates with respect to any node.
//
// [Builder.Compile] turns nodes into a [Program], which is a gorgonia.VM. A whole training step can be one
// Program, with noise as inputs and the optimiser's step as [Update] values. Write it naively: the [Fast] engine
// shares and removes products, so nothing is gained by doing so by hand.
//
// [DependsOn], [NotAffine], [MixesRows], [AlwaysFinite] and [Builder.CheckFinite] examine a graph, and [CheckGradient]
// compares a derivative with finite differences. [On] applies all of this to a graph made with plain Gorgonia.
package graph
