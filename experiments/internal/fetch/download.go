package fetch

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/harmonium/harmonium/internal/memory"
)

const (
	tries       = 5                // at each address, in a row, that bring nothing new
	longestWait = 10 * time.Minute // that a server may ask for
)

var errStalled = errors.New("the server stopped sending")

// download completes file from the first address that gives the right bytes. If none does, file keeps
// whatever is not known to be wrong.
func (f *Fetcher) download(ctx context.Context, file *os.File, one download) error {
	var failures []error
	for _, address := range one.addresses {
		f.log.Notef("fetching %s", address)
		inherited := sizeOf(file) > 0
		err := f.complete(ctx, file, address, one)
		if inherited && errors.Is(err, errWrongBytes) { // The fault may lie in the part that came from elsewhere.
			err = f.complete(ctx, file, address, one)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil, errors.As(err, new(*fs.PathError)): // another address would not mend the disk
			return err
		}
		failures = append(failures, fmt.Errorf("%s: %w", address, err))
	}
	advice := "try again later"
	if size := sizeOf(file); size > 0 {
		advice += ", which goes on from the " + memory.Format(size) + " that came"
	}
	return fmt.Errorf("%w; %s, or name a copy with -mirror", errors.Join(failures...), advice)
}

// errWrongBytes marks the errors after which nothing of a download is worth keeping.
var errWrongBytes = errors.New("so the file was thrown away")

// complete brings the rest of file from one address, and checks the whole.
func (f *Fetcher) complete(ctx context.Context, file *os.File, address string, one download) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = f.firstWait
	fruitless := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		before := sizeOf(file)
		err := f.attempt(ctx, file, address, one)
		fruitless++
		if sizeOf(file) > before {
			fruitless = 0
			waits.Reset()
		}
		if fruitless == tries {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, wait time.Duration) {
		f.log.Notef("%s: %v; trying again in %s", one.name, err, wait.Round(time.Second))
	}))
	if err == nil {
		err = verify(file, one.checksum)
	}
	if errors.Is(err, errWrongBytes) {
		return cmp.Or(file.Truncate(0), err)
	}
	return err
}

func sizeOf(file *os.File) int64 {
	size, _ := file.Seek(0, io.SeekEnd) // A write will meet the same error.
	return size
}

// attempt asks for what file still lacks.
func (f *Fetcher) attempt(ctx context.Context, file *os.File, address string, one download) error {
	have := sizeOf(file)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(f.patience, func() { cancel(errStalled) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("User-Agent", "harmonium")
	request.Header.Set("Accept-Encoding", "identity") // or else Go would unpack a .gz file that is served as encoded
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		have = 0
	case status == http.StatusPartialContent:
		// A cache may answer from the start of its own block.
		var first int64
		if _, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-", &first); err == nil && 0 <= first && first < have {
			have = first
		}
	case status == http.StatusRequestedRangeNotSatisfiable && have > 0:
		return nil // it was all there, or the checksum will say otherwise
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return busy(response)
	default:
		return backoff.Permanent(fmt.Errorf("the server answered %d %s", status, http.StatusText(status)))
	}

	bar, total := f.log.Bar(one.name), have+response.ContentLength
	defer bar.Close()
	for chunk := make([]byte, 1<<16); ; {
		n, readErr := response.Body.Read(chunk)
		if max(total, have+int64(n)) > one.limit {
			return backoff.Permanent(fmt.Errorf("the server sends over %s, more than the file has, %w", memory.Format(one.limit), errWrongBytes))
		}
		if _, err := file.WriteAt(chunk[:n], have); err != nil {
			return backoff.Permanent(err)
		}
		have += int64(n)
		watchdog.Reset(f.patience)
		bar.Update(int(have>>10), int(max(total, have)>>10)+1, func() string { return memory.Format(have) })
		if errors.Is(readErr, io.EOF) {
			return file.Truncate(have)
		}
		if readErr != nil {
			return readErr
		}
	}
}

// busy returns the error for an answer that may be better later. Retry-After says when, in seconds or
// as a date (RFC 9110, section 10.2.3).
func busy(response *http.Response) error {
	err := fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	var wait time.Duration
	after := response.Header.Get("Retry-After")
	if seconds, notNumber := strconv.ParseUint(after, 10, 32); notNumber == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, notDate := http.ParseTime(after); notDate == nil {
		wait = time.Until(date)
	}
	switch {
	case wait > longestWait:
		return backoff.Permanent(fmt.Errorf("%w, and asks for a pause of %s", err, wait.Round(time.Second)))
	case wait > 0:
		return pause{err, &backoff.RetryAfterError{Duration: wait}}
	}
	return err
}

// pause is an error that tells backoff.Retry how long to wait.
type pause struct {
	error
	length *backoff.RetryAfterError
}

func (p pause) Unwrap() error { return p.length }

// verify checks a file against its length, a SHA-256 or an MD5. The last two are told apart by their own length.
func verify(file *os.File, want string) error {
	if length, ok := strings.CutPrefix(want, lengthOnly); ok {
		if got := strconv.FormatInt(sizeOf(file), 10); got != length {
			return fmt.Errorf("it has %s bytes and not %s, %w", got, length, errWrongBytes)
		}
		return nil
	}
	h := sha256.New()
	if len(want) == 2*md5.Size {
		h = md5.New()
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := io.Copy(h, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(h.Sum(nil)); got != want {
		return fmt.Errorf("the checksum is %s and not %s, %w", got, want, errWrongBytes)
	}
	return nil
}
