package registry_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/registry"
)

type brush interface{}

var brushes = registry.New[brush]("brush")

type stroke struct {
	Name   string                 `option:"name,required" help:"what it is called"`
	Width  float64                `option:"width" above:"0"`
	Dashes []int                  `option:"dashes" min:"1"`
	Cap    string                 `option:"cap" choices:"round,square"`
	Limit  *int                   `option:"limit" min:"1"`
	Inner  registry.Choice[brush] `option:"inner"`
}

func (s *stroke) Validate() error {
	if len(s.Dashes)%2 == 1 {
		return errors.New("dashes come in pairs")
	}
	return nil
}

func init() { brushes.Register("stroke", "a line", func() brush { return &stroke{} }) }

func TestValidateHoldsGoValuesToTheirTags(t *testing.T) {
	for want, part := range map[string]any{
		"":                            &stroke{Name: "a"},
		"name: it must be given":      stroke{},
		"width: -1 is out of range":   &stroke{Name: "a", Width: -1},
		"width: NaN is not a finite":  &stroke{Name: "a", Width: math.NaN()},
		"dashes.1: 0 is out of range": &stroke{Name: "a", Dashes: []int{1, 0}},
		"limit: 0 is out of range":    &stroke{Name: "a", Limit: new(0)},
		"dashes come in pairs":        &stroke{Name: "a", Dashes: []int{1}},
		"inner.cap: \"rond\" is not":  &stroke{Name: "a", Inner: registry.Choice[brush]{Part: &stroke{Name: "b", Cap: "rond"}}},
	} {
		err := registry.Validate(part)
		if want == "" && err != nil || want != "" && (!errors.Is(err, registry.ErrInput) || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
