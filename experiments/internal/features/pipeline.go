package features

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Pipeline is one view's fitted preprocessing. It is safe for concurrent use.
type Pipeline struct {
	In, Out Layout // of the training rows, before and after
	// Float64 says that the steps work in float64 whatever the run's precision, because some column varies
	// too little for float32. Only their result is rounded.
	Float64 bool

	stages []stage
	own    int     // how many of them are the training source's own
	extent *extent // of the training rows after those; nil in a model from before it was saved
}

// start returns a job for some of the view's rows.
func (p *Pipeline) start(ctx context.Context, env Env, view string) *job {
	if p.Float64 {
		env.Precision = dense.Float64
	}
	return &job{Env: env, ctx: ctx, view: view}
}

// stage is a step with what it has learned.
type stage struct {
	name  string
	step  Step
	state state
	in    Layout // of the training rows
	key   string // where the view's config names it; "" once loaded from a file
}

var errIncomplete = fault.Inputf("what this step learned is missing from the model's file; train the model again")

// Apply preprocesses new rows as the training rows were. Plain columns are taken to have the training rows' shape.
func (p *Pipeline) Apply(ctx context.Context, b splits.Block, env Env) (splits.Block, error) {
	if b.Matrix != nil && b.Shape == nil && p.In.Columns != 0 {
		if b.Matrix.Cols != p.In.Columns {
			return b, fault.Inputf("the model was trained on %v, and these rows have %d; choose the same columns", p.In, b.Matrix.Cols)
		}
		b.Shape = p.In.Shape
	}
	return p.pass(p.start(ctx, env, ""), p.stages[:p.own], b, "new", env.Precision)
}

// pass takes rows other than the training rows through their source's own stages and then the view's.
func (p *Pipeline) pass(j *job, own []stage, b splits.Block, rows string, precision dense.Precision) (splits.Block, error) {
	b, err := j.runAll(own, b)
	if err != nil {
		return b, err
	}
	p.extent.compare(j, b, rows)
	if b, err = j.runAll(p.stages[p.own:], b); err != nil {
		return b, err
	}
	if j.AnySize && b.HoldsPictures() {
		return rounded(b, precision), nil
	}
	return rounded(b, precision), p.checkOut(b)
}

func rounded(b splits.Block, precision dense.Precision) splits.Block {
	if b.Matrix != nil {
		b.Matrix = b.Matrix.As(precision)
	}
	return b
}

func (p *Pipeline) checkOut(b splits.Block) error {
	got := layoutOf(b)
	// Matching columns are not enough: a 16×8 image is no 8×16 one.
	reshaped := len(got.Shape) > 1 && len(p.Out.Shape) > 1 && !slices.Equal(got.Shape[:2], p.Out.Shape[:2])
	if p.Out.Columns != 0 && (got.Columns != p.Out.Columns || reshaped) {
		return fault.Inputf("after preprocessing these rows are %v, but the training rows are %v; give them the same columns, or resize them", got, p.Out)
	}
	return nil
}

// runAll takes a block through some stages.
func (j *job) runAll(stages []stage, b splits.Block) (splits.Block, error) {
	for i := range stages {
		var err error
		if b, err = j.run(&stages[i], b); err != nil {
			return b, err
		}
	}
	return b, nil
}

func (j *job) run(s *stage, in splits.Block) (splits.Block, error) {
	j.step, j.channels = s.name, s.in.Channels
	out, err := s.step.apply(j, in, s.state)
	if err != nil {
		return out, s.blame(err)
	}
	// Once a step has made a copy, later ones may work in it.
	if out.Matrix != in.Matrix || (len(out.Images) > 0 && &out.Images[0] != &in.Images[0]) {
		j.InPlace = true
	}
	return out, nil
}

func (s *stage) blame(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	err = fmt.Errorf("%s: %w", s.name, err)
	if s.key == "" || !fault.IsInput(err) {
		return err
	}
	return fault.At(s.key, err)
}

// Invert returns preprocessed rows in the input's units, with their shape if they are images. It undoes steps from the
// last until it meets one without an inverse, such as resize; whole says that it met none. m is not changed.
func (p *Pipeline) Invert(m *dense.Matrix) (out *dense.Matrix, shape []int, whole bool) {
	return p.invert(m, false)
}

// InvertDirections is Invert for rows that are directions, such as atoms: no mean is added back, and only linear steps are undone.
func (p *Pipeline) InvertDirections(m *dense.Matrix) (out *dense.Matrix, shape []int, whole bool) {
	return p.invert(m, true)
}

func (p *Pipeline) invert(m *dense.Matrix, directions bool) (*dense.Matrix, []int, bool) {
	if m.Cols != p.Out.Columns {
		return m, nil, false
	}
	return p.undo(m, directions)
}

// InvertBlock is Invert for a block, whose pictures may have another size than the training rows'.
func (p *Pipeline) InvertBlock(b splits.Block) (_ splits.Block, whole bool) {
	if b.Matrix != nil && (b.Shape == nil || slices.Equal(b.Shape, p.Out.Shape)) {
		b.Matrix, b.Shape, whole = p.Invert(b.Matrix)
		return b, whole
	}
	// Only steps that keep a picture's shape can have taken one of another size.
	if b.Matrix != nil {
		b.Matrix, _, whole = p.undo(b.Matrix, false)
	}
	b.Images = slices.Clone(b.Images)
	for i := range b.Images {
		var pixels *dense.Matrix
		pixels, _, whole = p.undo(b.Row(i), false)
		b.Images[i].Pixels = dense.Values[float32](pixels)
	}
	return b, whole
}

func (p *Pipeline) undo(m *dense.Matrix, directions bool) (*dense.Matrix, []int, bool) {
	m, shape := m.Clone(), p.Out.Shape
	for _, s := range slices.Backward(p.stages) {
		step, ok := s.step.(inverter)
		if !ok {
			return m, shape, false
		}
		undone := step.invert(m, s.state, directions)
		if undone == nil {
			return m, shape, false
		}
		m, shape = undone, s.in.Shape
	}
	return m, shape, true
}
