package registry_test

import (
	"fmt"

	"github.com/harmonium/harmonium/registry"
)

type Decay interface{ At(step int) float64 }

type Harmonic struct {
	Offset float64 `option:"offset" help:"delays the decay" above:"0"`
}

func (h *Harmonic) At(step int) float64 { return h.Offset / (h.Offset + float64(step)) }

func ExampleTable() {
	decays := registry.New[Decay]("decay")
	decays.Register("harmonic", "falls as 1/step", func() Decay { return &Harmonic{Offset: 10} })

	decay, _ := decays.New("harmonic")
	fmt.Println(decay.At(10))
	_, err := decays.New("harmonik")
	fmt.Println(err)
	// Output:
	// 0.5
	// unknown decay "harmonik"; did you mean "harmonic"?
}
