package generate

import (
	"math/rand/v2"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

func init() {
	Generators.Register("letters-to-digits", "unlabelled letters to learn from, and labelled noisy digits to classify", func() Generator {
		return &lettersToDigits{Unlabeled: 2000, Rows: 500, Test: 1000, Noise: 0.1, Shift: 3, Turn: 0.3}
	})
}

// lettersToDigits is a task for self-taught learning: the unlabelled images share their strokes with the labelled
// ones, but none of their classes. Every image has its own style, size, position and turn.
type lettersToDigits struct {
	Unlabeled int     `option:"unlabeled" help:"images of letters, without labels or noise" min:"1" max:"10000000"`
	Rows      int     `option:"rows" help:"labelled training images of digits" min:"1" max:"10000000"`
	Test      int     `option:"test" help:"labelled test images of digits" min:"0" max:"10000000"`
	Noise     float64 `option:"noise" help:"standard deviation of the noise on the digits' pixels" min:"0"`
	Shift     float64 `option:"shift" help:"the farthest that a character lies from the centre, in pixels along each axis" min:"0" max:"10"`
	Turn      float64 `option:"turn" help:"the largest turn of a character, in radians" min:"0" max:"3.15"`
}

func (g *lettersToDigits) Views() []View {
	return []View{{"image", "gaussian", []int{side, side}}}
}

func (g *lettersToDigits) Generate(env Env) (*splits.Set, error) {
	if err := checkSize(g.Unlabeled+g.Rows+g.Test, side*side); err != nil {
		return nil, err
	}
	faces, err := goFaces()
	if err != nil {
		return nil, err
	}
	styles := stylesOf(faces, 500)
	// O, I and l are left out, since they are the digits 0 and 1 in all but name.
	letters := strings.Split("ABCDEFGHJKLMNPQRSTUVWXYZabcdefghkmnpqrstuvwxyz", "")
	set := &splits.Set{Names: names(g.Views()), Classes: numerals[0]}
	for _, part := range []struct {
		split **splits.Split
		name  string
		rows  int
		texts []string
		noise float64
	}{
		{&set.Unlabeled, "unlabeled", g.Unlabeled, letters, 0},
		{&set.Train, "train", g.Rows, numerals[0], g.Noise},
		{&set.Test, "test", g.Test, numerals[0], g.Noise},
	} {
		if part.rows == 0 {
			continue
		}
		m, labels := dense.New(dense.Float32, part.rows, side*side), make([]int, part.rows)
		r := env.Stream.Fork(part.name).Rand()
		for i := range labels {
			labels[i] = i % len(part.texts)
			pixels, err := styles[r.IntN(len(styles))].render(part.texts[labels[i]], g.drawPose(r))
			if err != nil {
				return nil, err
			}
			for j, x := range pixels {
				m.Set(i, j, min(max(float64(x)+part.noise*r.NormFloat64(), 0), 1))
			}
		}
		*part.split = &splits.Split{Views: []splits.Block{imageBlock(m, env.Precision)}, Labels: labels}
	}
	set.Unlabeled.Labels = nil
	return set, nil
}

func (g *lettersToDigits) drawPose(r *rand.Rand) pose {
	return pose{
		height: between(r, 15, 20),
		turn:   between(r, -g.Turn, g.Turn),
		shift:  point{between(r, -g.Shift, g.Shift), between(r, -g.Shift, g.Shift)},
	}
}
