package cli

import (
	"errors"
	"strings"
	"testing"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsAFailure(t *testing.T) {
	for _, command := range []string{"help", "version", "list", "init", "run -help"} {
		var stderr strings.Builder
		status := execute(t.Context(), strings.Fields(command), streams{fullDisk{}, &stderr})
		if status != exitFailed || !strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%s: exit status %d, and %q", command, status, &stderr)
		}
	}
}
