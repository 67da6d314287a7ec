// Package install tests each way of getting Harmonium, and runs the Python tests and the notebooks on the installed wheel.
// The tests compile the module several times over, so they run only with the build tag ci:
//
//	go test -tags ci ./tests/install
package install
