package generate

import (
	"math/rand/v2"
	"strconv"

	"golang.org/x/image/font/sfnt"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Generators.Register("digits", "noisy Arabic and Roman digits, as pairs of 28×28 images", func() Generator {
		return &digits{Styles: 118, Repeats: 10, Lines: 3}
	})
}

// numerals holds the text of each digit in each view. Roman has no zero, so X stands for it.
var numerals = [2][]string{
	{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"},
	{"X", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"},
}

// digits is the data of section IV-B of the SA-MVH paper. The two images of a pair share their digit and style.
// Vertical lines are drawn over the Arabic one and horizontal lines over the Roman one, independently.
type digits struct {
	Styles  int      `option:"styles" help:"number of styles: each font as it is, then again with another slant, weight and width" min:"1" max:"100000"`
	Fonts   []string `option:"fonts,path" help:"folders of .ttf, .otf or .ttc files to use in place of the Go fonts"`
	Repeats int      `option:"repeats" help:"training pairs for each digit in each style" min:"1" max:"1000000"`
	Test    int      `option:"test" help:"test pairs for each digit in each style, with fresh noise" min:"0" max:"1000000"`
	Lines   int      `option:"lines" help:"the most lines of noise over an image; 0 leaves it clean" min:"0" max:"28"`
}

func (g *digits) Views() []View {
	return []View{{"arabic", "bernoulli", []int{side, side}}, {"roman", "bernoulli", []int{side, side}}}
}

func (g *digits) Generate(env Env) (*splits.Set, error) {
	if err := checkSize(10*g.Styles*(g.Repeats+g.Test), 2*side*side); err != nil {
		return nil, err
	}
	set := &splits.Set{Names: names(g.Views()), Classes: numerals[0]}
	var faces []*sfnt.Font
	var err error
	if len(g.Fonts) == 0 {
		faces, err = goFaces()
	} else {
		faces, set.Hashes, err = folderFaces(g.Fonts, "0123456789IVX", env.Find)
	}
	if err != nil {
		return nil, err
	}
	var clean [2][][]float32 // by view, then 10 × style + digit
	for i, s := range stylesOf(faces, g.Styles) {
		for view, texts := range numerals {
			for _, text := range texts {
				pixels, err := s.render(text, pose{height: 18})
				if err != nil {
					return nil, fault.Atf("fonts", "cannot draw with font %s: %w; remove it from the folder", faceName(s.face, i), err)
				}
				clean[view] = append(clean[view], pixels)
			}
		}
	}
	set.Train = g.sample(clean, g.Repeats, env.Precision, env.Stream.Fork("train").Rand())
	if g.Test > 0 {
		set.Test = g.sample(clean, g.Test, env.Precision, env.Stream.Fork("test").Rand())
	}
	return set, nil
}

func faceName(face *sfnt.Font, index int) string {
	if name, err := face.Name(nil, sfnt.NameIDFull); err == nil {
		return strconv.Quote(name)
	}
	return "number " + strconv.Itoa(index+1)
}

func (g *digits) sample(clean [2][][]float32, repeats int, p dense.Precision, r *rand.Rand) *splits.Split {
	rows := repeats * len(clean[0])
	split := &splits.Split{Labels: make([]int, rows)}
	for i := range rows {
		split.Labels[i] = i % 10
	}
	for view, images := range clean {
		m := dense.New(dense.Float32, rows, side*side)
		for i := range rows {
			pixels := m.Slice(i, i+1).F32
			copy(pixels, images[i%len(images)])
			addLines(pixels, g.Lines, view == 0, r)
		}
		split.Views = append(split.Views, imageBlock(m, p))
	}
	return split
}

func imageBlock(m *dense.Matrix, p dense.Precision) splits.Block {
	return splits.Block{Matrix: m.As(p), Shape: []int{side, side}}
}

// addLines draws from 1 to most lines, each at least half as long as the image and of intensity 0.5 to 1.
func addLines(pixels []float32, most int, vertical bool, r *rand.Rand) {
	if most == 0 {
		return
	}
	along, across := 1, side
	if vertical {
		along, across = side, 1
	}
	for range 1 + r.IntN(most) {
		length := side/2 + r.IntN(side/2+1)
		at := r.IntN(side)*across + r.IntN(side-length+1)*along
		intensity := float32(between(r, 0.5, 1))
		for range length {
			pixels[at] = max(pixels[at], intensity)
			at += along
		}
	}
}
