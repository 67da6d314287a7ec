// Release builds the release archives, the Python wheels and their checksums. From the module's root:
//
//	go run ./internal/release -version v0.1.0
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const versionVariable = "github.com/harmonium/harmonium/internal/version.release"

func main() {
	version := flag.String("version", "", "the release's name, such as v0.1.0")
	out := flag.String("out", "dist", "the folder for the archives and wheels")
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "the systems to build for")
	flag.Parse()
	if err := release(*version, *out, strings.Split(*targets, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(version, out string, targets []string) error {
	if !regexp.MustCompile(`^v[0-9][0-9A-Za-z.+-]*$`).MatchString(version) {
		return errors.New("give a -version such as v0.1.0")
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		files, err := build(version, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := os.WriteFile(filepath.Join(out, name), files[name], 0o666); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[name]), name)
			fmt.Println(filepath.Join(out, name))
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// build returns one system's archive and, if Python has a name for that system, its wheel.
func build(version, target string) (files map[string][]byte, err error) {
	stage, err := os.MkdirTemp("", "harmonium-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(stage)
	system, arch, _ := strings.Cut(target, "/")
	name := strings.Join([]string{"harmonium", version, system, arch}, "-")
	dir := filepath.Join(stage, name)
	if err := assemble(dir, version, system, arch); err != nil {
		return nil, err
	}
	files = map[string][]byte{}
	if system == "windows" {
		files[name+".zip"], err = zipped(os.DirFS(stage))
	} else {
		files[name+".tar.gz"], err = tarred(os.DirFS(stage))
	}
	if err != nil || platforms[target] == nil {
		return files, err
	}
	name, contents, err := wheel(os.DirFS("python"), os.DirFS(dir), version, platforms[target])
	files[name] = contents
	return files, err
}

// assemble puts the command, the manual and the licences in one folder.
func assemble(dir, version, system, arch string) error {
	env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)

	if _, err := goCommand(env, "build", "-trimpath", "-ldflags", "-s -w -X "+versionVariable+"="+version, "-o", dir+string(filepath.Separator), "./cmd/harmonium"); err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")); err != nil {
		return err
	}
	for _, file := range []string{"README.md", "LICENSE"} {
		if err := copyFile(filepath.Join(dir, file), file); err != nil {
			return err
		}
	}
	return copyLicences(filepath.Join(dir, "licenses"), env)
}

// copyLicences gathers the notices of the modules that are linked in, which their terms ask to travel with a binary.
func copyLicences(dir string, env []string) error {
	modules, err := goCommand(env, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}{{end}}{{end}}", "./cmd/harmonium")
	if err != nil {
		return err
	}
	notice := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)
	for line := range strings.Lines(modules) {
		path, source, ok := strings.Cut(strings.TrimSpace(line), "\t")
		if !ok {
			continue
		}
		entries, err := os.ReadDir(source)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if !e.IsDir() && notice.MatchString(e.Name()) {
				if err := copyFile(filepath.Join(dir, path, e.Name()), filepath.Join(source, e.Name())); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func goCommand(env []string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = env, os.Stderr
	out, err := cmd.Output()
	return string(out), err
}

func copyFile(to, from string) error {
	contents, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.WriteFile(to, contents, 0o666)
}
