package fetch

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/harmonium/harmonium/internal/memory"
)

// An archive may unpack to maxGrowth times its limit, in at most maxFiles files.
const (
	maxGrowth = 4
	maxFiles  = 1 << 20
)

// unpack writes the plain files under one.folder into a new folder. Links and devices are left out,
// and os.Root keeps every write inside.
func unpack(ctx context.Context, file *os.File, one download, into string) error {
	stream, err := openTar(file, one)
	if err != nil {
		return err
	}
	if err := os.Mkdir(into, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()
	archive, room, written := tar.NewReader(stream), maxGrowth*one.limit, 0
	for entries := 0; ctx.Err() == nil; entries++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && written == 0:
			return fmt.Errorf("it has no files under %s", one.folder)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !filepath.IsLocal(header.Name):
			return fmt.Errorf("it has the entry %q, which would land outside its folder", header.Name)
		case header.Size > room || entries == maxFiles:
			return fmt.Errorf("it unpacks to more than %s or %d files", memory.Format(maxGrowth*one.limit), maxFiles)
		}
		room -= max(header.Size, 0)
		if name, kept := strings.CutPrefix(path.Clean(header.Name), one.folder+"/"); kept && header.Typeflag == tar.TypeReg {
			if err := extract(root, name, archive); err != nil {
				return err
			}
			written++
		}
	}
	return ctx.Err()
}

func openTar(file *os.File, one download) (io.Reader, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	var stream io.Reader = io.NewSectionReader(file, 0, size)
	if one.tar != "" {
		z, err := zip.NewReader(file, size)
		if err != nil {
			return nil, err
		}
		if stream, err = z.Open(one.tar); err != nil {
			return nil, err
		}
	}
	if strings.HasSuffix(cmp.Or(one.tar, one.name), ".gz") {
		return gzip.NewReader(stream)
	}
	return stream, nil
}

func extract(root *os.Root, name string, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
