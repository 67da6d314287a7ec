package kernel

// Transpose sets the cols×rows matrix dst to the transpose of the rows×cols matrix src, which it
// must not overlap. Their rows lie ldd and lds apart.
func Transpose[T Float](dst []T, ldd int, src []T, lds, rows, cols int) {
	Operand[T]{Data: src, Stride: lds}.mustHold(rows, cols)
	Operand[T]{Data: dst, Stride: ldd}.mustHold(cols, rows)
	const side = 64 // of a block whose source and destination fit in L1 together
	for i := 0; i < rows; i += side {
		for j := 0; j < cols; j += side {
			current[T]().transpose(dst[j*ldd+i:], src[i*lds+j:], ldd, lds, min(side, rows-i), min(side, cols-j))
		}
	}
}

// transposer copies a transposed operand into a plain one, on all threads.
type transposer[T Float] struct {
	memory     aligned[T]
	dst, src   Operand[T]
	rows, cols int
}

func (t *transposer[T]) copy(dst, src Operand[T], rows, cols int) {
	t.dst, t.src, t.rows, t.cols = dst, src, rows, cols
	Do(ceilDiv(rows, chunkRows), t)
	t.src.Data = nil
}

func (t *transposer[T]) Run(_, i int) {
	top := i * chunkRows
	current[T]().transpose(t.dst.from(top, 0), t.src.from(top, 0), t.dst.Stride, t.src.Stride, t.cols, min(chunkRows, t.rows-top))
}
