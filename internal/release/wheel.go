package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// platforms holds each target's wheel tags. The binary is static, so on Linux it runs under any C library. Go needs macOS 12.
var platforms = map[string][]string{
	"linux/amd64":   {"manylinux_2_17_x86_64", "musllinux_1_1_x86_64"},
	"linux/arm64":   {"manylinux_2_17_aarch64", "musllinux_1_1_aarch64"},
	"darwin/amd64":  {"macosx_12_0_x86_64"},
	"darwin/arm64":  {"macosx_12_0_arm64"},
	"windows/amd64": {"win_amd64"},
	"windows/arm64": {"win_arm64"},
}

// wheel returns the Python package in source, with the binary and the licences of the folder that an archive holds.
// The binary is one of the wheel's scripts, so an installer also puts it on the environment's path.
func wheel(source, built fs.FS, version string, tags []string) (name string, contents []byte, err error) {
	version = pythonVersion(version)
	stem := "harmonium-" + version
	info, scripts := stem+".dist-info/", stem+".data/scripts/"
	files := map[string][]byte{info + "WHEEL": []byte("Wheel-Version: 1.0\nGenerator: harmonium\nRoot-Is-Purelib: false\n")}
	for _, tag := range tags {
		files[info+"WHEEL"] = fmt.Appendf(files[info+"WHEEL"], "Tag: py3-none-%s\n", tag)
	}
	files[info+"METADATA"], err = metadata(source, version)
	err = errors.Join(err,
		gather(files, "", source, `^harmonium/[^/]+\.(py|typed)$`),
		gather(files, scripts, built, `^harmonium(\.exe)?$`),
		gather(files, info, built, `^licenses/`),
		gather(files, info+"licenses/", built, `^LICENSE$`))
	if err != nil {
		return "", nil, err
	}
	files[info+"RECORD"] = record(files, info+"RECORD")

	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(path, scripts) {
			mode = 0o755
		}
		err = errors.Join(err, addEntry(w, path, mode, files[path]))
	}
	err = errors.Join(err, w.Close())
	return stem + "-py3-none-" + strings.Join(tags, ".") + ".whl", out.Bytes(), err
}

// addEntry puts a file's sizes before its contents, where an installer that streams the wheel needs them. zip's Create puts them after.
func addEntry(w *zip.Writer, path string, mode fs.FileMode, contents []byte) error {
	const (
		deflateVersion = 20
		firstDate      = 1<<5 | 1 // 1 January 1980, so that the same source gives the same wheel
	)
	var packed bytes.Buffer
	deflater, _ := flate.NewWriter(&packed, flate.DefaultCompression) // The level is valid, and a buffer does not fail.
	_, _ = deflater.Write(contents)
	_ = deflater.Close()
	header := &zip.FileHeader{
		Name: path, Method: zip.Deflate, CreatorVersion: deflateVersion, ReaderVersion: deflateVersion,
		CRC32: crc32.ChecksumIEEE(contents), CompressedSize64: uint64(packed.Len()), UncompressedSize64: uint64(len(contents)),
		ModifiedDate: firstDate, //nolint:staticcheck // CreateRaw does not read Modified.
	}
	header.SetMode(mode)
	entry, err := w.CreateRaw(header)
	if err == nil {
		_, err = packed.WriteTo(entry)
	}
	return err
}

// gather adds the files whose paths match a pattern, under a prefix. There must be some.
func gather(files map[string][]byte, prefix string, from fs.FS, pattern string) error {
	wanted, before := regexp.MustCompile(pattern), len(files)
	err := fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && wanted.MatchString(path) {
			files[prefix+path], err = fs.ReadFile(from, path)
		}
		return err
	})
	if err == nil && len(files) == before {
		return fmt.Errorf("the wheel has no file like %s", pattern)
	}
	return err
}

// metadata restates pyproject.toml, so that a wheel and an installation from source ask for the same.
func metadata(source fs.FS, version string) ([]byte, error) {
	var config struct {
		Project struct {
			Name, Description, License string
			RequiresPython             string `toml:"requires-python"`
			Dependencies               []string
		}
	}
	text, err := fs.ReadFile(source, "pyproject.toml")
	if err == nil {
		err = toml.Unmarshal(text, &config)
	}
	p := config.Project
	out := fmt.Appendf(nil, "Metadata-Version: 2.4\nName: %s\nVersion: %s\nSummary: %s\nLicense-Expression: %s\nLicense-File: LICENSE\nRequires-Python: %s\n",
		p.Name, version, p.Description, p.License, p.RequiresPython)
	for _, dependency := range p.Dependencies {
		out = fmt.Appendf(out, "Requires-Dist: %s\n", dependency)
	}
	return out, err
}

// record lists each file's hash and size, and last its own name.
func record(files map[string][]byte, own string) []byte {
	var rows [][]string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		hash := sha256.Sum256(files[path])
		rows = append(rows, []string{path, "sha256=" + base64.RawURLEncoding.EncodeToString(hash[:]), strconv.Itoa(len(files[path]))})
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(append(rows, []string{own, "", ""})) // A buffer does not fail.
	return out.Bytes()
}

var (
	releaseNumber = regexp.MustCompile(`^v([0-9]+(?:\.[0-9]+)*)(.*)$`)
	preRelease    = regexp.MustCompile(`^-(?:(a)lpha|(b)eta|(rc))\.?([0-9]+)$`)
	separators    = regexp.MustCompile(`[.+-]+`)
)

// pythonVersion spells a version as PEP 440 does. A suffix that it has no word for makes a development release.
func pythonVersion(version string) string {
	parts := releaseNumber.FindStringSubmatch(version)
	number, suffix := parts[1], strings.ToLower(parts[2])
	if preRelease.MatchString(suffix) {
		return number + preRelease.ReplaceAllString(suffix, "$1$2$3$4")
	}
	if local := strings.Trim(separators.ReplaceAllString(suffix, "."), "."); local != "" {
		return number + ".dev0+" + local
	}
	return number
}
