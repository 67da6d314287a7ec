package kernel

import (
	"os"
	"strings"
	"unsafe"

	"github.com/harmonium/harmonium/internal/fault"
)

// pathVariable is the environment variable that forces a path.
const pathVariable = "HARMONIUM_KERNEL"

// routines holds one path's inner loops for one element type. They trust their arguments: the
// exported functions check the lengths.
type routines[T Float] struct {
	blocking
	lanes         int // elements in a vector
	panelWidth    int // columns of a packed panel of B
	sparseColumns int // the same in a product that skips zeros, or goes by tables

	unary     [unaryCount]func(dst, x []T)
	zip       [binaryCount]func(dst, a, b []T)
	zipRight  [binaryCount]func(dst, a []T, s T)
	zipLeft   [binaryCount]func(dst, b []T, s T)
	mulAdd    func(dst, a, b, c []T)
	addScaled func(dst, a, b []T, s T)
	affine    func(dst, x []T, s, t T)
	axpby     func(dst, x, y []T, s, t T)
	fill      func(dst []T, s T)

	dot      func(x, y []T) T
	sum      func(x []T) T
	largest  func(x []T) T
	residual func(x []T) T // Σ (x − x), which is zero if all of x is finite

	subtractRows func(dst, base, matrix []T, stride int, index []int32, coef []T)
	findBelow    func(found []int32, x []T, limit T) int
	findNonzero  func(found []int32, x []T) int

	// strip[r-1] sets the r×cols matrix c to alpha·a·b + beta·c. Row p of b's panel j starts at
	// b[j*panelStride+p*ldb], and can be read to the end of its last vector. Meanwhile it moves a cursor on.
	strip [stripRows]func(c, a, b []T, fetch *[5]int, ldc, lda, ldb, panelStride, depth, cols int, alpha, beta T)
	// markNonzeros sets bit j of marks[i] if a's element (i, j) is not zero, for up to 64 columns.
	markNonzeros func(marks []uint64, a []T, lda, cols int)
	// sparse is strip for one packed panel b and len(marks) rows, reading only the marked elements of a.
	// With each row, it asks the cache for a row of fetch.
	sparse func(c, a, b, fetch []T, marks []uint64, ldc, lda, ldf, cols int, alpha, beta T)
	// markLevels is markNonzeros for the elements that differ from seen[j]. It also gathers the bits that any of those
	// has into seen[markBits+j], and those that all have into seen[2*markBits+j].
	markLevels func(marks []uint64, a, seen []T, lda, cols int)
	// tabulate fills a table for each of tableGroups groups of rows of b, which can be read to the end of a vector.
	// Entry s of a table is the sum over its rows k of (base[k] + rise[k]·bit k of s)·b[k], and has sparseColumns elements.
	tabulate func(tables, b, base, rise []T, ldb, cols int)
	// lookUp adds to row i of sums the entry of each table that marks[i] names, from the given byte on.
	lookUp func(sums, tables []T, marks []uint64, fetch *[5]int, firstByte, cols int)
	// mergeSums sets c to alpha·sums + beta·c.
	mergeSums func(c, sums []T, ldc, rows, cols int, alpha, beta T)

	// These take the place of the last three where a table fits in a register, and are nil elsewhere; see registers.go.
	// writeSigns and writeSelectors write their parts of a recipe, whose groups lie stride apart. A word has wordGroups.
	writeSigns     func(dst, rise []T, stride, groups int, scale T)
	writeSelectors func(dst, words []T, stride int)
	// selectSums[vectors-1] follows a recipe for a multiple of tableColumns columns of B, which lie ldb apart in b. Each
	// has selectorVectors vectors of sums, and then one whose lanes add up to its product with middles. It adds to what
	// they held unless keep is 0.
	selectSums [selectorVectors]func(sums, recipe, middles, b []T, fetch *[5]int, ldb, groups, cols, keep int)
	// mergeTransposed sets up to a vector's worth of rows of c to the transpose of sums, plus shared, plus beta·c.
	mergeTransposed func(c, sums, shared []T, ldc, rows, cols int, beta T)

	// pack copies a rows×cols matrix into panels of the given width, which lie panelStride apart.
	pack      func(dst, src []T, lds, rows, cols, width, panelStride int)
	transpose func(dst, src []T, ldd, lds, rows, cols int)

	uniform   func(x []T)    // turns random bits into numbers in (0, 1)
	boxMuller func(u, v []T) // turns pairs of those into normal numbers
}

// path is the implementation of the package for one instruction set.
type path struct {
	name string
	f32  routines[float32]
	f64  routines[float64]

	randomBits  func(dst []uint32, schedule *[scheduleLength]uint32, c0, c1, c2, c3 uint32)
	laneMaxima  func(x, limit []float32, mirror float32, best *[16]float32, at *[16]int32)
	narrow      func(dst []float32, src []float64)
	solveLower  func(x, l, inverse []float64, ld int)
	solveLowerT func(x, l, inverse []float64, ld int)
}

var (
	paths    = append(nativePaths(), portablePath()) // fastest first
	active   = paths[0]
	errStart error
)

func init() {
	if name := os.Getenv(pathVariable); name != "" {
		errStart = Use(name)
	}
}

// Name returns the path in use: avx512, avx2, neon or portable.
func Name() string { return active.name }

// Err reports a value of HARMONIUM_KERNEL that could not be honoured. The fastest path is then in use.
func Err() error { return errStart }

// Paths returns the names of the paths that this processor can run, fastest first.
func Paths() []string {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = p.name
	}
	return names
}

// Use switches to the named path. No other function of the package may be running.
func Use(name string) error {
	for _, p := range paths {
		if p.name == name {
			active = p
			return nil
		}
	}
	problem := "there is no such kernel"
	if name == "avx512" || name == "avx2" || name == "neon" {
		problem = "this processor cannot run that kernel"
	}
	return fault.Inputf("%s=%q: %s; unset it, or choose from %s",
		pathVariable, name, problem, strings.Join(Paths(), ", "))
}

// sizeOf returns the bytes in a T.
func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// pick returns whichever of its arguments is a *V, for a V that depends on T. Unlike a type switch,
// it is resolved at compile time.
func pick[T Float, V, V32, V64 any](single *V32, double *V64) *V {
	if unsafe.Sizeof(T(0)) == 4 {
		return (*V)(unsafe.Pointer(single))
	}
	return (*V)(unsafe.Pointer(double))
}

// current returns the routines of the path in use.
func current[T Float]() *routines[T] { return pick[T, routines[T]](&active.f32, &active.f64) }

// head returns x[:n], but panics if n is beyond x's length rather than its capacity.
func head[E any](x []E, n int) []E { return x[:len(x):len(x)][:n] }
