package features

import (
	"fmt"
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

func init() {
	Steps.Register("tf-idf", "weigh word counts by how rare each word is, and give each row the length 1", func() Step { return &tfidf{Norm: "l2"} })
}

// tfidf is scikit-learn's TfidfTransformer: it multiplies each column by 1 + log((1 + n)/(1 + df)), where df of the n learning
// rows have a count above 0.
type tfidf struct {
	Sublinear bool   `option:"sublinear" json:"sublinear" help:"take 1 + log x for a count x of 1 or more"`
	Norm      string `option:"norm" json:"norm" help:"what then becomes 1 in each row" choices:"l1,l2,none"`
}

func (*tfidf) fit(_ *job, learning splits.Block) (state, error) {
	if err := needMatrix(learning, 0); err != nil {
		return nil, err
	}
	x := learning.Matrix
	idf, documents, row := make([]float64, x.Cols), make([]float64, x.Cols), make([]float64, x.Cols)
	for i := range x.Rows {
		for word, count := range x.ReadRow(row, i) {
			if !math.IsNaN(count) {
				documents[word]++
			}
			if count > 0 {
				idf[word]++
			}
		}
	}
	for word, df := range idf {
		idf[word] = 1 + math.Log((1+documents[word])/(1+df))
	}
	return state{"idf": dense.Of(1, len(idf), idf)}, nil
}

func (o *tfidf) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	if s["idf"] == nil {
		return in, errIncomplete
	}
	idf := s["idf"].F64
	if err := needMatrix(in, len(idf)); err != nil {
		return in, err
	}
	return j.mapRows(in, func(row []float64) error {
		for word, count := range row {
			if count < 0 {
				return fmt.Errorf("column %d (from 1) holds %g, which is no count; put tf-idf before any step that centres the view", word+1, count)
			}
			if o.Sublinear && count > 1 {
				count = 1 + math.Log(count)
			}
			row[word] = count * idf[word]
		}
		if o.Norm != "none" {
			normalizeRow(row, o.Norm)
		}
		return nil
	})
}

func (o *tfidf) invert(m *dense.Matrix, s state, _ bool) *dense.Matrix {
	idf := s["idf"]
	if o.Sublinear || o.Norm != "none" || idf == nil || idf.Cols != m.Cols {
		return nil
	}
	for i := range m.Rows {
		for word, weight := range idf.F64 {
			m.Set(i, word, m.At(i, word)/weight)
		}
	}
	return m
}
