package machine

import (
	"github.com/harmonium/harmonium/graph/internal/ir"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

const cacheLine = 64

// worker is the memory of one thread. Its slices are padded, so that no two threads write to one cache line.
type worker[T kernel.Float] struct {
	registers []T
	views     []view[T]
	args      []float64
	tile      kernel.Tile[T] // Of the product whose epilogue is running.
	_         [cacheLine]byte
}

func newWorker[T kernel.Float](registers, arity int) *worker[T] {
	return &worker[T]{registers: memory.Aligned[T](registers * tileSize), views: make([]view[T], arity+spacing), args: make([]float64, arity+spacing)}
}

// operand is a matrix in memory, in a product's tile, or else in a register. A stride of 0 broadcasts it.
type operand[T kernel.Float] struct {
	place[T]
	rowStride, colStride    int
	downStride, alongStride int // Between the partial results of tasks.
	inTile                  bool
	register                int
}

// view is an operand's part of one tile. Its step along a row is 0 or 1.
type view[T kernel.Float] struct {
	data         []T
	stride, step int
}

func (v *view[T]) row(i int) []T { return v.data[i*v.stride:] }

// instruction computes one node. Its first operand is the destination.
type instruction[T kernel.Float] struct {
	node     *ir.Node
	operands []operand[T]
}

// run treats the tile as one long row if every operand allows it.
func (in *instruction[T]) run(w *worker[T], b *block) {
	views, contiguous := w.views[:len(in.operands)], true
	for k := range views {
		o, v := &in.operands[k], &views[k]
		switch {
		case o.data != nil:
			start := o.offset + b.row*o.rowStride + b.col*o.colStride + b.down*o.downStride + b.along*o.alongStride
			v.data, v.stride, v.step = (*o.data)[start:], o.rowStride, o.colStride
		case o.inTile:
			t := &w.tile
			v.data, v.stride, v.step = t.Values[(b.row-t.Row)*t.Stride+b.col-t.Col:], t.Stride, 1
		default:
			v.data, v.stride, v.step = w.registers[o.register*tileSize:], b.cols, 1
		}
		contiguous = contiguous && v.stride == v.step*b.cols
	}
	if contiguous {
		in.rows(w, views, 1, b.rows*b.cols)
	} else {
		in.rows(w, views, b.rows, b.cols)
	}
}

func (in *instruction[T]) rows(w *worker[T], v []view[T], rows, cols int) {
	n := in.node
	for i := range rows {
		dst, x := v[0].row(i), v[1].row(i)
		if n.Reduces() {
			reduce(n.Op, dst, v[0].step, x[:cols])
			continue
		}
		switch dst = dst[:cols]; n.Op {
		case ir.Map:
			kernel.Map(kernel.Unary(n.Fn), dst, x)
		case ir.Zip:
			switch fn, y := kernel.Binary(n.Fn), v[2].row(i); {
			case v[2].step == 0:
				kernel.ZipRight(fn, dst, x, y[0])
			case v[1].step == 0:
				kernel.ZipLeft(fn, dst, x[0], y)
			default:
				kernel.Zip(fn, dst, x, y)
			}
		case ir.MulAdd:
			kernel.MulAdd(dst, x, v[2].row(i), v[3].row(i))
		case ir.Affine:
			kernel.Affine(dst, x, v[2].data[0], v[3].data[0])
		case ir.Axpby:
			kernel.Axpby(dst, v[3].data[0], x, v[4].data[0], v[2].row(i))
		case ir.Call:
			in.call(w, dst, v[1:], i)
		default:
			if v[1].step == 0 {
				kernel.Fill(dst, x[0])
			} else {
				copy(dst, x)
			}
		}
	}
}

// reduce folds one row into a partial result, which is a row if its step is 1 and otherwise one element.
func reduce[T kernel.Float](op ir.Op, partial []T, step int, x []T) {
	switch {
	case step == 1 && op == ir.Sum:
		kernel.Zip(kernel.Add, partial[:len(x)], partial, x)
	case step == 1:
		kernel.Zip(kernel.Maximum, partial[:len(x)], partial, x)
	case op == ir.Sum:
		partial[0] += kernel.Sum(x)
	default:
		partial[0] = max(partial[0], kernel.Max(x))
	}
}

func (in *instruction[T]) call(w *worker[T], dst []T, v []view[T], row int) {
	if in.node.Func.Selects {
		condition, x, y := v[0].row(row), v[1].row(row), v[2].row(row)
		for j := range dst {
			if c := condition[j*v[0].step]; c > 0 || c < 0 {
				dst[j] = x[j*v[1].step]
			} else {
				dst[j] = y[j*v[2].step]
			}
		}
		return
	}
	args, eval := w.args[:len(v)], in.node.Func.Eval
	for j := range dst {
		for k := range v {
			args[k] = float64(v[k].data[row*v[k].stride+j*v[k].step])
		}
		dst[j] = T(eval(args))
	}
}
