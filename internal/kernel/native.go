//go:build amd64 || arm64

package kernel

//go:generate go run -C gen .

// setBits lists the positions of the ones in each byte. The assembly turns comparisons into indices
// with it.
var setBits [256][8]int32

func init() {
	for b := range setBits {
		row := setBits[b][:0]
		for i := range int32(8) {
			if b>>i&1 == 1 {
				row = append(row, i)
			}
		}
	}
}

// nativePath returns the portable path with its routines replaced by those of each installer in turn.
func nativePath(name string, b blocking, installers ...func(*path)) *path {
	p := portablePath()
	p.name = name
	for _, install := range installers {
		install(p)
	}
	p.f32.complete(b)
	p.f64.complete(b)
	narrowVectors := p.narrow
	p.narrow = func(dst []float32, src []float64) {
		whole := len(dst) &^ (p.f64.lanes - 1)
		narrowVectors(dst[:whole], src)
		narrowGo(dst[whole:], src[whole:])
	}
	return p
}

// complete adds what the assembly leaves out.
func (r *routines[T]) complete(b blocking) {
	r.blocking = b
	for _, op := range []Binary{Add, Mul, Minimum, Maximum, Equal, NotEqual} {
		r.zipLeft[op] = r.zipRight[op]
	}
	for op, mirror := range map[Binary]Binary{Greater: Less, GreaterEqual: LessEqual} {
		r.zip[op] = func(dst, a, b []T) { r.zip[mirror](dst, b, a) }
		r.zipLeft[op], r.zipRight[op] = r.zipRight[mirror], r.zipLeft[mirror]
	}
	transposeBlocks, side := r.transpose, r.lanes
	r.transpose = func(dst, src []T, ldd, lds, rows, cols int) {
		if rows < side || cols < side {
			transposeGo(dst, src, ldd, lds, rows, cols)
		} else {
			transposeBlocks(dst, src, ldd, lds, rows, cols)
		}
	}
}
