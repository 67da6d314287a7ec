package kernel

// Gemm sets the m×n matrix c to alpha·op(a)·op(b) + beta·c, as in BLAS but row-major; op(a) is m×k.
// If beta is zero, c is not read.
func Gemm[T Float](transA, transB bool, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	Operand[T]{Data: c, Stride: ldc}.mustHold(m, n)
	plans := plansOf[T]()
	p := plans.get()
	p.terms = append(p.terms[:0], Term[T]{K: k, Alpha: alpha, A: Operand[T]{a, lda, transA}, B: Operand[T]{b, ldb, transB}})
	p.m, p.n, p.beta, p.c, p.ldc = m, n, beta, c, ldc
	p.execute()
	plans.put(p)
}

// Product computes C = Beta·C + Σ Alpha·A·B over its terms, in one pass over C.
type Product[T Float] struct {
	M, N  int
	Terms []Term[T]
	Beta  T // if it is zero, C is not read

	// C is M×N and overlaps no operand. If it is nil, only the epilogue sees the result.
	C      []T
	Stride int

	// Epilogue, if set, receives each part of the result once, as soon as it is complete and on the
	// thread that made it. The borders of the tiles depend on the number of threads. It may change
	// the tile, but no operand.
	Epilogue func(Tile[T])

	// Companions are contiguous M×N matrices that the epilogue will read or write, such as the weights when C is their
	// velocity, or the noise of a draw. They are fetched into the cache meanwhile, the first before the others.
	Companions [][]T
}

// Term is the product of an M×K matrix A and a K×N matrix B, times Alpha.
type Term[T Float] struct {
	K     int
	Alpha T
	A, B  Operand[T]

	// Packed, if set, keeps B rearranged from one product to the next.
	Packed *Packed[T]

	// SkipZeros says that A may be sparse. If a sample of its rows is, the product leaves out the
	// zeros of A, and with them any NaN or infinity in B that they would have met.
	SkipZeros bool
	// TwoValued says that each column of A may hold just two values, as binary states do. If so, the product adds up
	// sums of B's rows from tables, or skips the commoner value. A NaN or infinity in B may then reach other rows, or none.
	TwoValued bool
}

// Tile is a finished part of a product.
type Tile[T Float] struct {
	Worker               int // as in For
	Row, Col, Rows, Cols int
	Values               []T // element (Row+i, Col+j) is Values[i*Stride+j]
	Stride               int
}

// Run computes the product.
func (pr *Product[T]) Run() {
	plans := plansOf[T]()
	p := plans.get()
	p.terms = append(p.terms[:0], pr.Terms...)
	p.m, p.n, p.beta, p.c, p.ldc, p.epilogue = pr.M, pr.N, 0, pr.C, pr.Stride, pr.Epilogue
	if pr.C != nil {
		Operand[T]{Data: pr.C, Stride: pr.Stride}.mustHold(pr.M, pr.N)
		p.beta = pr.Beta
	}
	for _, companion := range pr.Companions {
		p.companions = append(p.companions, Operand[T]{Data: companion, Stride: pr.N})
	}
	p.execute()
	plans.put(p)
}
