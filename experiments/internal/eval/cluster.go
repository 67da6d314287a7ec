package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/assign"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kmeans"
	"github.com/harmonium/harmonium/models"
)

func init() {
	evaluate.Evaluators.Register("cluster", "how well k-means on the features finds the classes: accuracy and normalised mutual information",
		func() evaluate.Evaluator { return &clustering{Restarts: 10} })
}

// clustering finds centres among the training rows, without their labels, and compares the classes of the test rows with
// their nearest centres. Without test rows it scores the training rows, as papers on multi-view clustering do.
type clustering struct {
	K        int `option:"k" min:"0" help:"the number of clusters; by default, that of the training rows' classes"`
	Restarts int `option:"restarts" min:"1" max:"10000" help:"how many random starts to try; the tightest clusters are kept"`
}

func (*clustering) usesLabels() {}

func (*clustering) metrics([]string) []string { return []string{"accuracy", "nmi", "trivial"} }

func (e *clustering) checkRows(in *evaluate.Input) error {
	switch {
	case in.Train.Labels == nil:
		return fault.Inputf("clusters are scored against labels; give data.labels.train, or remove this evaluator")
	case len(classSizes(in.Train.Labels)) < 2:
		return fault.Inputf("every training row has the same label, so there are no classes to find; check data.labels")
	case e.K > in.Train.Len():
		return fault.Atf("k", "%d training rows cannot make %d clusters; lower k", in.Train.Len(), e.K)
	}
	return nil
}

func (e *clustering) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	scored, which := in.Test, "test"
	if scored.Data == nil {
		scored, which = in.Train, "training"
	}
	train, points := dense.From(in.Train.Features), dense.From(scored.Features)
	if err := cmp.Or(checkFinite(train), checkFinite(points)); err != nil {
		return nil, err
	}
	// Distances in float32 need features about zero, and of a moderate size.
	means := train.Statistics().Means
	size := rmsNorm(train.Centered(means))
	narrowed := func(m *dense.Matrix) *dense.Matrix { return divided(m.Centered(means), size).As(dense.Float32) }

	k := cmp.Or(e.K, len(classSizes(in.Train.Labels)))
	centres, err := e.tightest(ctx, narrowed(train), k, in.Stream.Rand())
	if err != nil {
		return nil, err
	}
	clusters, _ := centres.Nearest(narrowed(points))
	shares := jointShares(clusters, scored.Labels)
	accuracy, nmi := matchedShare(shares), normalizedMutualInformation(shares)
	trivial := float64(slices.Max(classSizes(scored.Labels))) / float64(scored.Len())
	return &models.Findings{
		Metrics: map[string]float64{"accuracy": accuracy, "nmi": nmi, "trivial": trivial},
		Summary: []string{fmt.Sprintf("%s: %d clusters match the classes of %.1f%% of the %s rows, with an NMI of %.3f; a single cluster would have %.1f%% and 0.",
			in.Name, k, 100*accuracy, which, nmi, 100*trivial)},
	}, nil
}

// tightest returns the centres, of all the restarts, that lie nearest to their points.
func (e *clustering) tightest(ctx context.Context, points *dense.Matrix, k int, r *rand.Rand) (best kmeans.Centres, _ error) {
	const mostRounds = 300
	least := math.Inf(1)
	for range e.Restarts {
		means, err := kmeans.Fit(ctx, points.Take(r.Perm(points.Rows)), k, mostRounds, r)
		if err != nil {
			return best, err
		}
		centres := kmeans.NewCentres(means)
		if _, squares := centres.Nearest(points); squares < least {
			best, least = centres, squares
		}
	}
	return best, nil
}

// jointShares returns the share of the rows that are in each cluster and each class.
func jointShares(clusters, labels []int) [][]float64 {
	shares, classes := make([][]float64, slices.Max(clusters)+1), slices.Max(labels)+1
	for c := range shares {
		shares[c] = make([]float64, classes)
	}
	for i, c := range clusters {
		shares[c][labels[i]]++
	}
	for _, row := range shares {
		floats.Scale(1/float64(len(labels)), row)
	}
	return shares
}

// matchedShare returns the accuracy of the best one-to-one matching of clusters with classes.
func matchedShare(shares [][]float64) (accuracy float64) {
	for cluster, class := range assign.Best(shares) {
		if class >= 0 {
			accuracy += shares[cluster][class]
		}
	}
	return min(accuracy, 1)
}

// normalizedMutualInformation divides by the arithmetic mean of the two entropies, as scikit-learn does.
func normalizedMutualInformation(shares [][]float64) float64 {
	ofClusters, ofClasses := make([]float64, len(shares)), make([]float64, len(shares[0]))
	for c, row := range shares {
		ofClusters[c] = floats.Sum(row)
		floats.Add(ofClasses, row)
	}
	const rounding = 1e-12
	apart := stat.Entropy(ofClusters) + stat.Entropy(ofClasses)
	if apart < rounding { // One cluster and one class agree.
		return 1
	}
	information := apart - stat.Entropy(slices.Concat(shares...))
	return min(max(2*information/apart, 0), 1)
}
