package fetch

import (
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
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/harmonium/harmonium/internal/memory"
)

const tries = 5 // at each address

var errStalled = errors.New("the server stopped sending")

// download fills file from the first address that gives the right bytes.
func (f *Fetcher) download(ctx context.Context, file *os.File, one download) error {
	var failures []error
	for _, address := range one.addresses {
		f.log.Notef("fetching %s", address)
		if err := file.Truncate(0); err != nil {
			return err
		}
		waits := backoff.NewExponentialBackOff()
		waits.InitialInterval = f.firstWait
		_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, f.attempt(ctx, file, address, one) },
			backoff.WithBackOff(waits), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0),
			backoff.WithNotify(func(err error, _ time.Duration) { f.log.Notef("%s: %v; trying again", one.name, err) }))
		if err == nil {
			err = verify(file, one.checksum)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil, errors.As(err, new(*fs.PathError)): // another address would not mend the disk
			return err
		}
		failures = append(failures, fmt.Errorf("%s: %w", address, err))
	}
	return fmt.Errorf("%w; try again later, or name a copy with -mirror", errors.Join(failures...))
}

// attempt asks for what file still lacks.
func (f *Fetcher) attempt(ctx context.Context, file *os.File, address string, one download) error {
	have, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return backoff.Permanent(err)
	}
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
	case status == http.StatusRequestedRangeNotSatisfiable && have > 0:
		return nil // it was all there, or the checksum will say otherwise
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	default:
		return backoff.Permanent(fmt.Errorf("the server answered %d %s", status, http.StatusText(status)))
	}

	bar, total := f.log.Bar(one.name), have+response.ContentLength
	defer bar.Close()
	for chunk := make([]byte, 1<<16); ; {
		n, readErr := response.Body.Read(chunk)
		if max(total, have+int64(n)) > one.limit {
			return backoff.Permanent(fmt.Errorf("the server sends over %s, more than the file has", memory.Format(one.limit)))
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

// verify checks a file against a SHA-256 or an MD5, told apart by length.
func verify(file *os.File, want string) error {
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
		return fmt.Errorf("the checksum is %s and not %s, so the file was thrown away", got, want)
	}
	return nil
}
