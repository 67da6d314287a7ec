package dense

import "context"

// Windows takes any number of rows through inputs of a fixed height, as a compiled graph has. It fills each input
// from its source, and calls use with the rows' place in the sources, until they are all done.
func Windows(ctx context.Context, inputs, sources []*Matrix, use func(first, count int) error) error {
	for first := 0; first < sources[0].Rows; first += inputs[0].Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		count := min(inputs[0].Rows, sources[0].Rows-first)
		for k, input := range inputs {
			input.Tile(sources[k].Slice(first, first+count))
		}
		if err := use(first, count); err != nil {
			return err
		}
	}
	return nil
}

// Tile fills m with the rows of src, over and over. Rows to spare thus hold real data, at which a formula is defined.
func (m *Matrix) Tile(src *Matrix) {
	for at := 0; at < m.Rows; at += src.Rows {
		m.Slice(at, m.Rows).CopyFrom(src.Slice(0, min(src.Rows, m.Rows-at)))
	}
}

// Clear sets every element to 0.
func (m *Matrix) Clear() {
	clear(m.F32)
	clear(m.F64)
}
