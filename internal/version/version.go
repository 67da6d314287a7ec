// Package version says which release of Harmonium is running.
package version

import "runtime/debug"

const module = "github.com/harmonium/harmonium"

// release is set by the linker in release archives.
var release string

// String returns the module's version, or "devel" in a checkout that the go command did not stamp.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
