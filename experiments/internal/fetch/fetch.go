// Package fetch downloads public data sets, checks them, and lays them out where configs look for them.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/console"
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

// Fetcher brings data sets into one folder.
type Fetcher struct {
	home   string
	mirror string
	log    *console.Log

	firstWait time.Duration // before the second try; later waits grow
	patience  time.Duration // with a server that sends nothing
}

// New returns a Fetcher into the first of Homes. If mirror is not empty, every file is taken from
// mirror/DATASET/FILE and from nowhere else.
func New(mirror string, log *console.Log) (*Fetcher, error) {
	homes := Homes()
	if homes == nil {
		return nil, errors.New("this account has no cache folder; set HARMONIUM_DATA to a folder for the data")
	}
	return &Fetcher{home: homes[0], mirror: strings.TrimSuffix(mirror, "/"), log: log, firstWait: time.Second, patience: time.Minute}, nil
}

// Fetch brings what is lacking of d, and returns its folder. A file appears only once it is whole and
// checked, and nothing is overwritten.
func (f *Fetcher) Fetch(ctx context.Context, d Dataset) (string, error) {
	folder := filepath.Join(f.home, d.Name)
	for _, one := range d.downloads {
		if f.has(folder, one) {
			continue
		}
		if f.mirror != "" {
			one.addresses = []string{f.mirror + "/" + d.Name + "/" + one.name}
		}
		if err := f.bring(ctx, folder, one); err != nil {
			return "", fmt.Errorf("%s: %w", d.Name, err)
		}
	}
	return folder, nil
}

// has reports whether a download is in place already, gzipped or not.
func (f *Fetcher) has(folder string, one download) bool {
	if one.folder != "" {
		entries, _ := os.ReadDir(folder) // none, if there is no folder
		if len(entries) > 0 {
			f.log.Notef("%s is there already; to fetch it again, remove it", folder)
		}
		return len(entries) > 0
	}
	path := filepath.Join(folder, one.name)
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if verify(file, one.checksum) != nil {
			f.log.Warn(path + " differs from the published file, and was left as it is; to fetch it again, remove it")
		}
		return true
	}
	twin, gzipped := strings.CutSuffix(path, ".gz")
	if !gzipped {
		twin += ".gz"
	}
	_, err := os.Stat(twin)
	return err == nil
}

// bring works in a hidden folder beside the data, so that the last step is a rename.
func (f *Fetcher) bring(ctx context.Context, folder string, one download) error {
	var staging string
	err := os.MkdirAll(f.home, 0o777)
	if err == nil {
		staging, err = os.MkdirTemp(f.home, ".fetching-")
	}
	if err != nil {
		return fmt.Errorf("%w; set HARMONIUM_DATA to a folder that you can write to", err)
	}
	defer os.RemoveAll(staging)
	file, err := os.Create(filepath.Join(staging, "download"))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.download(ctx, file, one); err != nil {
		return err
	}
	if one.folder == "" {
		if err := errors.Join(file.Sync(), file.Close(), os.MkdirAll(folder, 0o777)); err != nil {
			return err
		}
		return os.Rename(file.Name(), filepath.Join(folder, one.name))
	}
	f.log.Notef("unpacking %s", one.name)
	unpacked := filepath.Join(staging, "unpacked")
	if err := unpack(ctx, file, one, unpacked); err != nil {
		return fmt.Errorf("unpacking %s: %w", one.name, err)
	}
	_ = os.Remove(folder)                                                      // only an empty one goes
	if err := os.Rename(unpacked, folder); err != nil && !f.has(folder, one) { // another fetch may have finished first
		return err
	}
	return nil
}
