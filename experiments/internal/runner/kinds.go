package runner

// Each of these registers its values of model.type.
import (
	_ "github.com/harmonium/harmonium/experiments/internal/model/baseline/kinds" // raw, pca, cca, sparse-filtering
	_ "github.com/harmonium/harmonium/experiments/internal/model/harmonium"      // efh, dwh, mvh, sa-mvh, energy
	_ "github.com/harmonium/harmonium/experiments/internal/model/sparse"         // sparse-coding
)
