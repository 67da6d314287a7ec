// Release builds the release archives and their checksums. From the module's root:
//
//	go run ./internal/release -version v0.1.0
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const versionVariable = "github.com/harmonium/harmonium/internal/version.release"

func main() {
	version := flag.String("version", "", "the release's name, such as v0.1.0")
	out := flag.String("out", "dist", "the folder for the archives")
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
		name, archive, err := build(version, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// build returns one system's archive: the command, the manual and the licences, in one folder.
func build(version, target string) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(target, "/")
	stage, err := os.MkdirTemp("", "harmonium-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	name = strings.Join([]string{"harmonium", version, system, arch}, "-")
	dir := filepath.Join(stage, name)
	env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)

	if _, err := goCommand(env, "build", "-trimpath", "-ldflags", "-s -w -X "+versionVariable+"="+version, "-o", dir+string(filepath.Separator), "./cmd/harmonium"); err != nil {
		return "", nil, err
	}
	if err := os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")); err != nil {
		return "", nil, err
	}
	for _, file := range []string{"README.md", "LICENSE"} {
		if err := copyFile(filepath.Join(dir, file), file); err != nil {
			return "", nil, err
		}
	}
	if err := copyLicences(filepath.Join(dir, "licenses"), env); err != nil {
		return "", nil, err
	}
	if system == "windows" {
		archive, err = zipped(os.DirFS(stage))
		return name + ".zip", archive, err
	}
	archive, err = tarred(os.DirFS(stage))
	return name + ".tar.gz", archive, err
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
