package kernel

// Operand is a matrix in a product.
type Operand[T Float] struct {
	Data   []T
	Stride int  // between the rows as they are stored
	Trans  bool // Data holds the operand's transpose
}

// from returns the memory that starts at row i and column j of the operand.
func (o Operand[T]) from(i, j int) []T {
	if o.Trans {
		i, j = j, i
	}
	return o.Data[i*o.Stride+j:]
}

// plain returns the rows×cols block at (i, j) with its rows along memory, transposing it into buffer if need be.
func (o Operand[T]) plain(r *routines[T], i, j, rows, cols int, buffer []T) Operand[T] {
	if !o.Trans {
		return Operand[T]{Data: o.from(i, j), Stride: o.Stride}
	}
	stride := paddedStride[T](cols)
	r.transpose(buffer, o.from(i, j), stride, o.Stride, cols, rows)
	return Operand[T]{Data: buffer, Stride: stride}
}

// mustHold panics unless the operand has room for rows×cols elements.
func (o Operand[T]) mustHold(rows, cols int) {
	if o.Trans {
		rows, cols = cols, rows
	}
	if rows < 0 || cols < 0 {
		panic("kernel: negative size")
	}
	if rows > 0 && cols > 0 && (o.Stride < cols && rows > 1 || len(o.Data) < (rows-1)*o.Stride+cols) {
		panic("kernel: matrix is smaller than its shape")
	}
}
