package kernel

import (
	"sync"

	"github.com/harmonium/harmonium/internal/memory"
)

// aligned is memory that starts on a cache line and grows on demand.
type aligned[T Float] struct{ values []T }

// take returns n elements, which hold whatever they held before.
func (a *aligned[T]) take(n int) []T {
	if len(a.values) < n {
		a.values = memory.Aligned[T](n)
	}
	return a.values[:n]
}

// freeList keeps values for reuse. Unlike a sync.Pool it survives garbage collection, so that a
// training step never allocates.
type freeList[V any] struct {
	mu   sync.Mutex
	free []*V
}

func (l *freeList[V]) get() *V {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := len(l.free) - 1
	if last < 0 {
		return new(V)
	}
	v := l.free[last]
	l.free = l.free[:last]
	return v
}

func (l *freeList[V]) put(v *V) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, v)
}
