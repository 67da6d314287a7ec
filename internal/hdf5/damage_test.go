package hdf5

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/fault"
)

var smallFiles = []string{
	"types-earliest.h5", "storage-earliest.h5", "members-earliest.h5", "userblock-earliest.h5",
	"types-latest.h5", "storage-latest.h5", "members-latest.h5",
}

func wantError(t *testing.T, content []byte, words string) {
	t.Helper()
	if _, err := list(&file{r: section(content)}); !fault.IsInput(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an input error with %q", err, words)
	}
}

func TestACutFileIsRefused(t *testing.T) {
	for _, name := range smallFiles {
		content := fromH5py(t)[name]
		for size := len(content) - 1; size > 0; size = size * 9 / 10 {
			wantError(t, content[:size], "copy or download it again")
		}
		wantError(t, content[:len(content)-1], "cut short")
	}
}

func TestDamageGivesAnInputErrorOrNone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range smallFiles {
		refused := 0
		for range 150 {
			content := slices.Clone(fromH5py(t)[name])
			for range 4 {
				content[random.IntN(len(content))] = byte(random.IntN(256))
			}
			_, err := list(&file{r: section(content), skipChecksums: true})
			if err != nil && !fault.IsInput(err) {
				t.Errorf("%s: %v is not an input error", name, err)
			}
			if err != nil {
				refused++
			}
		}
		if refused == 0 {
			t.Errorf("no damage to %s was noticed", name)
		}
	}
}

func TestEveryChecksumIsVerified(t *testing.T) {
	// Each place is a byte that the decoder has no other use for, counted from the structure's signature.
	for _, c := range []struct {
		file, magic string
		place       int
	}{
		{"types", signature, 11}, {"members", "OHDR", 12}, {"members", "FRHP", 12}, {"members", "FHDB", 6},
		{"members", "BTHD", 14}, {"members", "BTLF", 5}, {"large", "BTIN", 5}, {"large", "FHIB", 6},
		{"storage", "FAHD", 5}, {"storage", "FADB", 5}, {"storage", "EAHD", 5}, {"storage", "EAIB", 5},
		{"storage", "EADB", 5}, {"large", "EASB", 5},
		{"storage", "Fle", 0}, // a chunk with the Fletcher checksum
	} {
		content := slices.Clone(fromH5py(t)[c.file+"-latest.h5"])
		content[bytes.Index(content, []byte(c.magic))+c.place] ^= 0x10
		t.Run(c.magic, func(t *testing.T) { wantError(t, content, "fails its checksum") })
	}
}

func TestAHeaderThatContinuesInItselfEnds(t *testing.T) {
	content := slices.Clone(fromH5py(t)["members-earliest.h5"])
	at := bytes.Index(content, []byte{messageContinuation, 0, 16, 0, 0, 0, 0, 0})
	binary.LittleEndian.PutUint64(content[at+8:], uint64(at))
	binary.LittleEndian.PutUint64(content[at+16:], 24)
	wantError(t, content, "circle")
}

// FuzzRead checks that no file makes the reader panic or hang, and that every error is an input error.
func FuzzRead(f *testing.F) {
	for _, name := range smallFiles {
		f.Add(fromH5py(f)[name])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_, err := listWithin(&file{r: section(content), skipChecksums: true}, listing{objects: 100, bytes: 1 << 14})
		if err != nil && !fault.IsInput(err) {
			t.Errorf("%v is not an input error", err)
		}
	})
}
