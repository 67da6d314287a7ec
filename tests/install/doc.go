// Package install tests each way of getting Harmonium, and the notebooks. The tests compile the module
// several times over, so they run only with the build tag ci:
//
//	go test -tags ci ./tests/install
package install
