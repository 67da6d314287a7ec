package svm

// cacheValues bounds one solver's kernel rows: 256 MB.
const cacheValues = 1 << 25

// rowCache computes the rows of a kernel matrix as they are needed, and keeps the most recently used.
type rowCache struct {
	fill func(i int, dst []float64)
	rows [][]float64
	used []int // when each row was last asked for
	now  int
	room int // rows that may yet be allocated
}

func newRowCache(n, values int, fill func(i int, dst []float64)) *rowCache {
	return &rowCache{fill: fill, rows: make([][]float64, n), used: make([]int, n), room: max(2, values/n)}
}

// row returns row i, which stays valid until two others have been asked for.
func (c *rowCache) row(i int) []float64 {
	c.now++
	c.used[i] = c.now
	if c.rows[i] == nil {
		c.rows[i] = c.storage()
		c.fill(i, c.rows[i])
	}
	return c.rows[i]
}

func (c *rowCache) storage() []float64 {
	if c.room > 0 {
		c.room--
		return make([]float64, len(c.rows))
	}
	oldest := -1
	for i, row := range c.rows {
		if row != nil && (oldest < 0 || c.used[i] < c.used[oldest]) {
			oldest = i
		}
	}
	row := c.rows[oldest]
	c.rows[oldest] = nil
	return row
}
