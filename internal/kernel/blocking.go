package kernel

// stripRows is the height of the tile of C that stays in registers. Six rows of A, read in place,
// fit in an eight-way cache even when their stride maps them all to one set.
const stripRows = 6

// blocking holds the sizes that fit a product to one path's caches. The depth and the density decide the order
// of summation, and so the last bits of a result.
type blocking struct {
	depth      int // of a packed block of B
	blockBytes int // of that block, which stays in L2 while the rows of A pass by

	sparseDensity float64 // the share of non-zeros in A up to which skipping the zeros pays
	tableDensity  float64 // the same for a two-valued A, against tables, at usualRows rows or more
}

var portableBlocking = blocking{depth: 256, blockBytes: 128 << 10, sparseDensity: 0.3, tableDensity: 0.08}

const (
	// markBits is the columns of A that one word describes. It is also the depth of a panel of B in a product that
	// skips zeros, which then fits in L1.
	markBits = 64
	// A table has an entry for each subset of groupBits rows of B. tableGroups tables are made at a time, and take up
	// half of L1.
	groupBits, tableGroups = 4, 4
	tableDepth             = groupBits * tableGroups
	// Tables in registers are made for tableColumns columns of B at a time, and looked up for up to selectorVectors
	// vectors of rows. That many sums fill the registers. A segment has recipeWords words of wordGroups groups each.
	tableColumns, selectorVectors = 3, 8
	wordGroups                    = 6
	recipeWords                   = 8
	// A task that goes by registers keeps about this many rows of its width in L2: of its sums, of C and of B.
	registerFootprint = 300
	// Between so many columns, it looks for more to fetch.
	fetchColumns = 8 * tableColumns
	// Making the tables costs about as much as looking them up for tableCostRows rows, so with few rows they are dearer.
	tableCostRows, usualRows = 40, 100
	// Reading A as bits costs about as much as one vector of columns. Smaller products than these would repay neither.
	leastTableRows, leastTableVectors = 32, 3
	// taskMarks is the fewest elements whose reading into bits is shared among threads.
	taskMarks = 1 << 15
	// taskWork is the fewest multiply-adds that are worth handing to another thread.
	taskWork = 1 << 18
	// splitRows is the fewest rows of a task. Each task packs B for itself, which costs about as
	// much as multiplying by ten rows.
	splitRows = 48
	// chunkRows is how many rows of A are transposed, or scanned for zeros, at a time.
	// It is a whole number of strips and of square blocks.
	chunkRows = 24 * stripRows
	// scratchRows is the most rows of a task whose sums are kept in a worker's own memory.
	scratchRows = 4 * chunkRows
	// inPlaceRows is the most rows of A for which B is read in place rather than packed.
	inPlaceRows = 2 * stripRows
	// sharingTasks is how many tasks must need the same transposed rows of A before one copy, which
	// comes from L3, is cheaper than one each. Such copies take up to sharedBytes.
	sharingTasks = 3
	sharedBytes  = 16 << 20
	// densitySamples is how many rows of A are read to estimate its density.
	densitySamples = 8
	// cacheLine is the alignment of packed data, in bytes.
	cacheLine = 64
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// evenPart returns the size of the parts when n is cut evenly into the fewest of at most limit.
func evenPart(n, limit int) int { return ceilDiv(n, max(1, ceilDiv(n, limit))) }
