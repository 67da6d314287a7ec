// Package catalog lists every registry table without its type, for code that works by reflection.
package catalog

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Kind is one registry table.
type Kind struct {
	Name    string
	Choice  reflect.Type // the table's registry.Choice
	Names   func() []string
	Summary func(name string) string
	New     func(name string) (any, error)
}

var (
	mu    sync.RWMutex
	kinds = map[reflect.Type]Kind{}
)

// Add records a table.
func Add(k Kind) {
	mu.Lock()
	defer mu.Unlock()
	kinds[k.Choice] = k
}

// Of returns the table that a registry.Choice type picks from; ok is false for any other type.
func Of(choice reflect.Type) (k Kind, ok bool) {
	mu.RLock()
	defer mu.RUnlock()
	k, ok = kinds[choice]
	return k, ok
}

// All returns every table, ordered by name.
func All() []Kind {
	mu.RLock()
	defer mu.RUnlock()
	all := make([]Kind, 0, len(kinds))
	for _, k := range kinds {
		all = append(all, k)
	}
	slices.SortFunc(all, func(a, b Kind) int { return strings.Compare(a.Name, b.Name) })
	return all
}
