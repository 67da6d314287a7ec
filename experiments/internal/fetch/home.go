// Package fetch downloads public data sets, checks them, and lays them out where configs look for them.
package fetch

import (
	"fmt"
	"os"
	"path/filepath"
)

// Homes returns the folders that hold fetched data: $HARMONIUM_DATA if it is set, and then the user's cache.
func Homes() []string {
	var homes []string
	if dir := os.Getenv("HARMONIUM_DATA"); dir != "" {
		homes = append(homes, dir)
	}
	if cache, err := os.UserCacheDir(); err == nil {
		homes = append(homes, filepath.Join(cache, "harmonium", "data"))
	}
	return homes
}

// Advice says how to get a relative path that is absent, or returns "" if no data set has it.
func Advice(path string) string { return fmt.Sprint() }
