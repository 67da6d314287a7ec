package models

import (
	"slices"

	"github.com/harmonium/harmonium/internal/fault"
)

// Patches are the options of a model that learns from small squares of pictures. The features of a whole picture are
// then the codes of its squares, pooled over a few regions. Start from NewPatches.
type Patches struct {
	Size      int     `option:"size,shorthand" json:"size" help:"height and width of a patch, in pixels" min:"1" max:"256"`
	Stride    int     `option:"stride" json:"stride" help:"distance between the patches that are coded" min:"1"`
	Pool      []int   `option:"pool" json:"pool" help:"rows and columns of the regions that codes are pooled over" min:"1" max:"256"`
	Pooling   string  `option:"pooling" json:"pooling" help:"what is kept of the |a| in a region" choices:"max,mean"`
	Split     bool    `option:"split" json:"split" help:"pool positive and negative codes apart, which doubles the features"`
	Count     int     `option:"count" json:"count" help:"random patches to learn from" min:"2" max:"100000000"`
	Normalize bool    `option:"normalize" json:"normalize" help:"subtract each patch's mean, and divide it by √(‖x‖² + epsilon)"`
	Center    bool    `option:"center" json:"center" help:"without normalize, still subtract each patch's mean, for each colour apart"`
	Epsilon   float64 `option:"epsilon" json:"epsilon" help:"keeps a nearly flat patch from being blown up; the default suits pixels from 0 to 1" min:"0"`
	Whiten    bool    `option:"whiten" json:"whiten" help:"then whiten the patches by ZCA, keeping their mean square norm"`
	Floor     float64 `option:"floor" json:"floor" help:"added to each variance in whitening, as a share of the mean variance" above:"0"`

	RebuildStride int  `option:"rebuild_stride" json:"rebuild_stride" help:"distance between the patches from which a picture is reconstructed; by default stride" min:"1"`
	Taper         bool `option:"taper" json:"taper" help:"in a reconstruction, let the middle of a patch count for more than its rim"`
}

// NewPatches returns the default options for squares of a given size.
func NewPatches(size int) *Patches {
	p := new(Patches)
	p.SetDefaults()
	p.Size = size
	return p
}

// SetDefaults gives every option its default.
func (p *Patches) SetDefaults() {
	*p = Patches{Size: 8, Stride: 2, Pool: []int{2, 2}, Pooling: "max", Count: 20000, Normalize: true, Epsilon: 0.1, Floor: 0.1}
}

// Validate checks what the options' tags cannot.
func (p *Patches) Validate() error {
	switch {
	case len(p.Pool) != 2 || slices.Min(p.Pool) < 1:
		return fault.Atf("pool", "pool is [rows, columns] of regions, such as [2, 2], and this is %v", p.Pool)
	case p.Size < 1 || p.Stride < 1:
		return fault.Inputf("a patch's size and stride are at least 1")
	case p.Size == 1 && p.Normalize:
		return fault.Atf("size", "nothing is left of one pixel once its mean is removed; choose a larger size, or normalize: false")
	}
	return nil
}
