package kernel

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// checkFor runs a loop whose parts each call inner, and checks the promises of For.
func checkFor(t *testing.T, n int, inner func()) {
	runs, inUse := make([]int, n), make([]atomic.Bool, Threads())
	For(n, func(worker, i int) {
		if inUse[worker].Swap(true) {
			t.Errorf("worker %d ran two parts at once", worker)
		}
		runs[i]++
		inner()
		inUse[worker].Store(false)
	})
	if slices.ContainsFunc(runs, func(count int) bool { return count != 1 }) {
		t.Errorf("parts ran %v times", runs)
	}
}

func TestForWithNestedAndConcurrentCallers(t *testing.T) {
	for _, threads := range []int{1, 2, 16} {
		withThreads(t, threads)
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				for round := range 200 {
					checkFor(t, round%20, func() { checkFor(t, 3, func() {}) })
				}
			})
		}
		callers.Wait()
	}
}

// Each part waits for all the others, so this ends only if every sleeping thread is woken.
func TestForWakesEveryThread(t *testing.T) {
	for _, threads := range []int{2, 5} {
		withThreads(t, threads)
		for pause := range 30 {
			var arrived sync.WaitGroup
			arrived.Add(threads)
			checkFor(t, threads, func() {
				arrived.Done()
				arrived.Wait()
			})
			time.Sleep(time.Duration(pause) * spinTime / 10)
		}
	}
}

func TestForPassesOnAPanic(t *testing.T) {
	withThreads(t, 2)
	if got := panicOf(func() { For(8, func(int, int) { panic("part") }) }); got != "part" {
		t.Errorf("recovered %v", got)
	}
	if available() != 2 {
		t.Error("the pool stayed busy")
	}
}
