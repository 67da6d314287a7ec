// Package fetch downloads public data sets, checks them, and lays them out where configs look for them.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/folder"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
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
	dir := filepath.Join(f.home, d.Name)
	for _, one := range d.downloads {
		if f.has(dir, one) {
			continue
		}
		if f.mirror != "" {
			one.addresses = []string{f.mirror + "/" + d.Name + "/" + one.name}
		}
		if err := f.bring(ctx, dir, one); err != nil {
			return "", fmt.Errorf("%s: %w", d.Name, err)
		}
	}
	return dir, nil
}

// has reports whether a download is in place already: a file, gzipped or not, or an archive's contents.
func (f *Fetcher) has(dir string, one download) bool {
	if one.folder != "" {
		entries, _ := folder.Contents(dir) // none, if there is no folder
		// Whether the files beside an archive are its own, and all of them, only unpacking can tell.
		unpacked := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !one.isPackaging(e.Name()) }) &&
			!slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == one.name })
		if unpacked {
			f.log.Notef("%s is there already; to fetch it again, remove it", dir)
		}
		return unpacked
	}
	path := filepath.Join(dir, one.name)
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

// isPackaging reports whether name is the archive, or what a browser or a person makes of it on the way to its files.
func (d download) isPackaging(name string) bool {
	return slices.Contains([]string{d.name, strings.TrimSuffix(d.name, filepath.Ext(d.name)), d.folder, "__MACOSX"}, name)
}

// bring works in hidden files beside the data, so that the last step is a rename. Their names depend
// on the download alone, so that a later fetch goes on from the part that an earlier one got.
func (f *Fetcher) bring(ctx context.Context, dir string, one download) error {
	const advice = "%w; set HARMONIUM_DATA to a folder that you can write to"
	if err := os.MkdirAll(f.home, 0o777); err != nil {
		return fmt.Errorf(advice, err)
	}
	staging := filepath.Join(f.home, ".fetching-"+filepath.Base(dir)+"-"+one.name)
	lock := flock.New(staging + ".lock")
	if held, err := lock.TryLock(); err == nil && !held { // An error means a file system without locks.
		f.log.Notef("waiting for another fetch of %s", one.name)
		if _, err := lock.TryLockContext(ctx, f.firstWait); err != nil {
			return err
		}
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	if f.has(dir, one) {
		return nil
	}
	if one.folder != "" {
		if found, err := f.unpackFromDisk(ctx, dir, staging, one); found {
			return err
		}
	}

	part, err := os.OpenFile(staging+".part", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf(advice, err)
	}
	err = f.download(ctx, part, one)
	worthKeeping := sizeOf(part) > 0
	if err == nil && one.folder != "" {
		err = f.unpackInto(ctx, dir, staging, part, one)
		// After an interruption or a full disk, the next fetch can unpack it; otherwise the archive itself is at fault.
		worthKeeping = ctx.Err() != nil || errors.As(err, new(*fs.PathError))
	}
	err = errors.Join(err, part.Sync(), part.Close())
	switch {
	case err != nil && worthKeeping:
		return err
	case err != nil || one.folder != "":
		return errors.Join(err, os.Remove(part.Name()))
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return store.Rename(part.Name(), filepath.Join(dir, one.name))
}

// unpackFromDisk uses an archive that was placed by hand in dir or beside it, as on a machine with no
// network. The archive stays where it is.
func (f *Fetcher) unpackFromDisk(ctx context.Context, dir, staging string, one download) (found bool, err error) {
	for _, place := range []string{dir, f.home} {
		archive, err := os.Open(filepath.Join(place, one.name))
		if err != nil {
			continue
		}
		defer archive.Close()
		if err := verify(archive, one.checksum); errors.Is(err, errWrongBytes) {
			return true, fault.Inputf("%s differs from the published file, and may be cut short; copy it again, or remove it to have it fetched", archive.Name())
		} else if err != nil {
			return true, err
		}
		return true, f.unpackInto(ctx, dir, staging, archive, one)
	}
	if entries, _ := folder.Contents(dir); len(entries) > 0 {
		return true, fault.Inputf("%s holds %s, where configs look for the files of %s; move those files up into %[1]s, or put %[4]s there as it was published",
			dir, entries[0].Name(), one.folder, one.name)
	}
	return false, nil
}

// unpackInto unpacks an archive in staging, and then moves to dir what that lacks.
func (f *Fetcher) unpackInto(ctx context.Context, dir, staging string, archive *os.File, one download) error {
	f.log.Notef("unpacking %s", one.name)
	if err := os.RemoveAll(staging); err != nil { // A fetch that was killed may have left it.
		return err
	}
	defer os.RemoveAll(staging)
	if err := unpack(ctx, archive, one, staging); err != nil {
		return fmt.Errorf("unpacking %s: %w", one.name, err)
	}
	if _, err := os.Stat(dir); err != nil {
		return store.Rename(staging, dir)
	}
	entries, err := folder.Contents(staging)
	for i := 0; err == nil && i < len(entries); i++ {
		to := filepath.Join(dir, entries[i].Name())
		if _, absent := os.Lstat(to); absent != nil {
			err = store.Rename(filepath.Join(staging, entries[i].Name()), to)
		}
	}
	return err
}
