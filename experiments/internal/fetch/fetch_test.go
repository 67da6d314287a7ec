package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/internal/testenv"
)

// Every address in these tests is that of a server which the test started on loopback.

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveBytes(t *testing.T, content []byte) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
}

func newFetcher(t *testing.T, log io.Writer) *Fetcher {
	return &Fetcher{home: filepath.Join(t.TempDir(), "data"), log: console.New(log, false), firstWait: time.Millisecond, patience: time.Minute}
}

func single(one download, content []byte, addresses ...string) Dataset {
	one.addresses, one.checksum, one.limit = addresses, fmt.Sprintf("%x", sha256.Sum256(content)), mib
	return Dataset{Name: "set", downloads: []download{one}}
}

// wantFiles compares everything in and beside the home.
func wantFiles(t *testing.T, f *Fetcher, want map[string]string) {
	t.Helper()
	got, tree := map[string]string{}, os.DirFS(filepath.Dir(f.home))
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := fs.ReadFile(tree, name)
			got[strings.TrimPrefix(name, "data/")] = string(content)
		}
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("the files are %.40q (%v), want %.40q", got, err, want)
	}
}

func TestRetriesGoOnFromWhereTheyStopped(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789"), 1000)
	for _, honoursRanges := range []bool{true, false} {
		var calls atomic.Int32
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch calls.Add(1) {
			case 1:
				w.WriteHeader(http.StatusServiceUnavailable)
			case 2:
				w.Header().Set("Content-Length", fmt.Sprint(len(content)))
				_, _ = w.Write(content[:4321])
			default:
				if got := r.Header.Get("Range"); got != "bytes=4321-" {
					t.Errorf("asked for %q", got)
				}
				if !honoursRanges {
					r.Header.Del("Range")
				}
				http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
			}
		})
		f, d := newFetcher(t, nil), single(download{name: "x.csv"}, content, address)
		for range 2 {
			if _, err := f.Fetch(t.Context(), d); err != nil {
				t.Fatal(err)
			}
		}
		wantFiles(t, f, map[string]string{"set/x.csv": string(content)})
		if calls.Load() != 3 {
			t.Errorf("%d requests, want 3: none for a file that is there", calls.Load())
		}
	}
}

// dribble serves content, but breaks off after step bytes each time, and refuses to go beyond end.
func dribble(t *testing.T, content []byte, step int, end *atomic.Int32, sent *atomic.Int32) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		from := 0
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from) // No header means the start.
		if from >= int(end.Load()) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(content)-from))
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, len(content)-1, len(content)))
		w.WriteHeader(http.StatusPartialContent)
		piece := content[from:min(from+step, len(content))]
		sent.Add(int32(len(piece)))
		_, _ = w.Write(piece)
	})
}

func TestProgressIsNeverThrownAway(t *testing.T) {
	content := bytes.Repeat([]byte("0123456"), 300)
	var end, sent atomic.Int32
	f, d := newFetcher(t, nil), single(download{name: "x"}, content, dribble(t, content, 100, &end, &sent))
	end.Store(1200)
	if _, err := f.Fetch(t.Context(), d); err == nil || !strings.Contains(err.Error(), "goes on from the 1.2 KiB") {
		t.Fatalf("after twelve pieces and then none, got %v", err)
	}
	end.Store(int32(len(content)))
	if _, err := f.Fetch(t.Context(), d); err != nil || int(sent.Load()) != len(content) {
		t.Fatalf("%d bytes were sent for a file of %d: %v", sent.Load(), len(content), err)
	}
	wantFiles(t, f, map[string]string{"set/x": string(content)})
}

func TestAWrongPartIsFetchedAgain(t *testing.T) {
	content := bytes.Repeat([]byte("right"), 100)
	var end, sent atomic.Int32
	end.Store(100)
	wrong := dribble(t, bytes.Repeat([]byte("wrong"), 100), 100, &end, &sent)
	right := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
	f := newFetcher(t, nil)
	if _, err := f.Fetch(t.Context(), single(download{name: "x"}, content, wrong, right)); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, f, map[string]string{"set/x": string(content)})
}

func TestStartingOverIsNoProgress(t *testing.T) {
	var calls atomic.Int32
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.Header().Set("Content-Length", "5")
		fmt.Fprint(w, "rig")
	})
	if _, err := newFetcher(t, nil).Fetch(t.Context(), single(download{name: "x"}, []byte("right"), address)); err == nil || calls.Load() != 1+tries {
		t.Errorf("after %d requests, got %v", calls.Load(), err)
	}
}

// cancelOn ends a context once a line is written that holds a phrase.
type cancelOn struct {
	bytes.Buffer
	phrase string
	cancel context.CancelFunc
}

func (c *cancelOn) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(c.phrase)) {
		c.cancel()
	}
	return c.Buffer.Write(line)
}

func TestRetryAfterIsHeeded(t *testing.T) {
	for after, want := range map[string]string{
		"120": "429 Too Many Requests; trying again in 2m0s",
		time.Now().Add(330 * time.Second).UTC().Format(http.TimeFormat): "trying again in 5m",
		"86400": "asks for a pause of 24h",
		"soon":  "trying again in 0s",
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", after)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		ctx, cancel := context.WithCancel(t.Context())
		log := &cancelOn{phrase: "trying again", cancel: cancel}
		_, err := newFetcher(t, log).Fetch(ctx, single(download{name: "x"}, nil, address))
		if got := fmt.Sprint(log.String(), err); !strings.Contains(got, want) {
			t.Errorf("Retry-After: %s gave %s", after, got)
		}
	}
}

func TestAnArchivePlacedByHandIsUnpacked(t *testing.T) {
	archive := string(tarball(t, tar.Header{Name: "top/cat/1.jpg"}))
	address := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") })
	for _, c := range []struct{ path, content, refusal string }{
		{"set/x.tar.gz", archive, ""},
		{"x.tar.gz", archive, ""},
		{"set/x.tar.gz", archive[:20], "cut short"},
		{"set/top/cat/1.jpg", "unpacked by hand", "move those files up"},
	} {
		f, files := newFetcher(t, nil), map[string]string{c.path: c.content, "set/.DS_Store": ""}
		if c.path == "set/x.tar.gz" {
			files["set/wget-log"] = "saved"
		}
		for path, content := range files {
			path = filepath.Join(f.home, path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		for range 2 {
			_, err := f.Fetch(t.Context(), single(download{name: "x.tar.gz", folder: "top"}, []byte(archive), address))
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got %v", c.path, err)
			}
		}
		if c.refusal == "" {
			files["set/cat/1.jpg"] = "top/cat/1.jpg"
		}
		wantFiles(t, f, files)
	}
}

func TestTheNextAddressIsTried(t *testing.T) {
	content := []byte("right")
	encoded := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip") // as some hosts label .gz files
		_, _ = w.Write(content)
	})
	f, d := newFetcher(t, nil), single(download{name: "x.gz"}, content, serve(t, http.NotFound), serveBytes(t, []byte("wrong and longer")), encoded)
	d.downloads[0].checksum = fmt.Sprintf("%x", md5.Sum(content))
	if _, err := f.Fetch(t.Context(), d); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, f, map[string]string{"set/x.gz": "right"})
}

func TestFailuresLeaveNothing(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404":      http.NotFound,
		"500":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"checksum": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"more than the file has": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		},
		"stopped sending": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		f := newFetcher(t, nil)
		if want == "stopped sending" {
			f.patience = 10 * time.Millisecond
		}
		_, err := f.Fetch(t.Context(), single(download{name: "x"}, []byte("right"), serve(t, handler)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		wantFiles(t, f, nil)
	}
}

func TestInterruption(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	f := newFetcher(t, nil)
	if _, err := f.Fetch(ctx, single(download{name: "x"}, nil, address)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantFiles(t, f, nil)
}

func TestAChangedFileIsKept(t *testing.T) {
	var log bytes.Buffer
	f := newFetcher(t, &log)
	if err := errors.Join(os.MkdirAll(f.home+"/set", 0o777), os.WriteFile(f.home+"/set/x", []byte("mine"), 0o666)); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Fetch(t.Context(), single(download{name: "x"}, []byte("theirs"), serveBytes(t, []byte("theirs")))); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, f, map[string]string{"set/x": "mine"})
	if !strings.Contains(log.String(), "differs") {
		t.Errorf("no warning in %q", &log)
	}
}

// tarball writes entries that hold their own names, or zeros if they have a size.
func tarball(t *testing.T, entries ...tar.Header) []byte {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	w := tar.NewWriter(z)
	for _, h := range entries {
		content := make([]byte, h.Size)
		if h.Size == 0 && h.Linkname == "" {
			content = []byte(h.Name)
		}
		h.Size = int64(len(content))
		if err := w.WriteHeader(&h); err != nil {
			t.Fatal(err)
		}
		_, _ = w.Write(content)
	}
	if err := errors.Join(w.Close(), z.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestUnpackingStaysInside(t *testing.T) {
	inner := tarball(t,
		tar.Header{Name: "top/cat/1.jpg"}, tar.Header{Name: "./top/2.jpg"}, tar.Header{Name: "beside.txt"},
		tar.Header{Name: "top/link", Typeflag: tar.TypeSymlink, Linkname: "../../.."}, tar.Header{Name: "top/link/3.jpg"})
	var zipped bytes.Buffer
	z := zip.NewWriter(&zipped)
	w, _ := z.Create("a/b.tar.gz")
	_, _ = w.Write(inner)
	z.Close()
	for content, one := range map[string]download{
		string(inner):   {name: "x.tar.gz", folder: "top"},
		zipped.String(): {name: "x.zip", tar: "a/b.tar.gz", folder: "top"},
	} {
		f := newFetcher(t, nil)
		if _, err := f.Fetch(t.Context(), single(one, []byte(content), serveBytes(t, []byte(content)))); err != nil {
			t.Fatal(err)
		}
		wantFiles(t, f, map[string]string{"set/cat/1.jpg": "top/cat/1.jpg", "set/2.jpg": "./top/2.jpg", "set/link/3.jpg": "top/link/3.jpg"})
	}
	for want, entry := range map[string]tar.Header{
		"outside":         {Name: "top/../../../escaped"},
		"unpacks to more": {Name: "top/zeros", Size: 5 * mib},
		"no files":        {Name: "other/x"},
	} {
		f, content := newFetcher(t, nil), tarball(t, entry)
		_, err := f.Fetch(t.Context(), single(download{name: "x.tar.gz", folder: "top"}, content, serveBytes(t, content)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		wantFiles(t, f, nil)
	}
}

// TestChecksumsMatchThePublicData serves the copies at hand as a mirror.
func TestChecksumsMatchThePublicData(t *testing.T) {
	sets := []string{"mfeat", "nutrimouse", "multiview-mat", "ocr-letters", "photos", "mnist", "binary-mnist", "density"}
	root := testenv.Data(t, sets...)
	f := newFetcher(t, nil)
	f.mirror = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if packed, err := os.ReadFile(root + r.URL.Path + ".gz"); err == nil {
			plain, _ := gzip.NewReader(bytes.NewReader(packed))
			_, _ = io.Copy(w, plain)
			return
		}
		http.ServeFile(w, r, root+r.URL.Path)
	})
	for _, name := range sets {
		found, err := Find(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range found {
			d.downloads = slices.DeleteFunc(slices.Clone(d.downloads), func(one download) bool { return strings.HasPrefix(one.name, "train-") })
			if _, err := f.Fetch(t.Context(), d); err != nil {
				t.Error(err)
			}
		}
	}
	if _, err := os.Stat(filepath.Join(f.home, "density", "nips", "nips.valid.data")); err != nil {
		t.Error(err)
	}
}

func TestAFileWithoutAChecksumIsKnownByItsLength(t *testing.T) {
	f, d := newFetcher(t, nil), single(download{name: "x"}, nil, serveBytes(t, []byte("0,1")), serveBytes(t, []byte("0,1\n")))
	d.downloads[0].checksum = lengthOnly + "4"
	if _, err := f.Fetch(t.Context(), d); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, f, map[string]string{"set/x": "0,1\n"})
}

func TestCatalog(t *testing.T) {
	checksum := regexp.MustCompile(`^(([0-9a-f]{32}){1,2}|bytes:[0-9]+)$`)
	for _, d := range Datasets {
		for _, one := range d.downloads {
			if !checksum.MatchString(one.checksum) || one.addresses == nil || one.limit == 0 {
				t.Errorf("%s: %+v is incomplete", d.Name, one)
			}
		}
	}
	for name, want := range map[string]string{
		"CIFAR-10": "cifar10", "density/nips": "density/nips", "nips": "density/nips", "ocr_letters": "ocr-letters", "density/ocr_letters": "density/ocr_letters",
	} {
		if found, err := Find(name); len(found) != 1 || found[0].Name != want {
			t.Errorf("Find(%q) gave %d sets (%v), want %s", name, len(found), err, want)
		}
	}
	for name, want := range map[string]int{"density": 10, "density/": 10, ".": 0, "": 0} {
		if found, _ := Find(name); len(found) != want {
			t.Errorf("Find(%q) gave %d sets, want %d", name, len(found), want)
		}
	}
	for path, want := range map[string]string{
		"mfeat/mfeat-fou.csv": "mfeat", "mfeat/mine.csv": "", "./photos": "photos", "photos/*.png": "photos",
		"ocr-letters/train_struct.txt.gz": "ocr-letters", "cifar10/data_batch_*.bin": "cifar10", "x.csv": "",
		"density/dna/dna.test.data.gz": "density/dna", "density/dna/nips.test.data": "", "mfeature/mfeat-fou.csv": "",
	} {
		if got := Provider(path); got != want {
			t.Errorf("Provider(%q) = %q, want %q", path, got, want)
		}
	}
}
