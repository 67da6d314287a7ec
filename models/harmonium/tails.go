package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// heavyTail is the shape of the weights' tail beyond which Vehtari et al. (2024) find importance sampling unreliable.
	heavyTail = 0.7
	// A ray is examined at these multiples of its chain's distance from the means.
	nearOnRay, farOnRay = 1e3, 1e6
	// The mass along a ray must fall by leastFall nats between them. Rounding alone can give less.
	leastFall = 0.05
	// mostLoneColumns bounds the columns of a view that get rays of their own.
	mostLoneColumns = 256
)

// doubtFiniteness warns if the energy's form does not prove that Z is finite, and says whether there is any sign that it
// is not. AIS returns a finite number in either case.
func (m *Model) doubtFiniteness(ctx context.Context, z *samplers.Annealed) ([]string, error) {
	verdict, reason, err := m.energy.Normalizable()
	if err != nil || verdict != objectives.Unknown {
		return nil, err
	}
	const (
		doubt  = "Z may be infinite, and the likelihood meaningless: "
		remedy = "The energy must grow in every direction; add a term such as 0.01 * sum(%s^2, 1), and see that no term falls faster than the others grow."
	)
	var ends []*dense.Matrix
	for _, x := range z.Views {
		ends = append(ends, dense.FromTensor(x))
	}
	unbounded := ""
	for k, view := range m.energy.Views() {
		support := view.Family.Support()
		if !math.IsInf(support.Max-support.Min, 0) || m.isRowwise() { // A ray would need every block's value.
			continue
		}
		if unbounded = view.Name; support.Discrete { // A ray passes between its values.
			continue
		}
		escapes, err := m.escapes(ctx, ends, k)
		if err != nil || escapes {
			return []string{fmt.Sprintf(doubt+"far from the data, the density of %s does not fall fast enough to have an integral. "+remedy, view.Name, view.Name)}, err
		}
	}
	if z.Tail > heavyTail && unbounded != "" {
		return []string{fmt.Sprintf(doubt+"the weights of AIS have a heavy tail (shape %.1f), as they do when some direction is flat, or the steps are far too few. "+remedy,
			z.Tail, unbounded)}, nil
	}
	return []string{fmt.Sprintf("Whether the model is normalisable is not known: %s. If it is not, its likelihood means nothing.", reason)}, nil
}

// ray leads from the end of a chain away from the means, in some columns of one view.
type ray struct{ chain, from, to int }

// escapes reports whether the density has no integral along some ray in view k. A ray that moves d columns stands for a
// volume that grows as distanceᵈ, so the density must fall faster than that. The weights of AIS cannot show a region
// that no chain has reached, and this can; but it misses a flat direction that lies along no ray.
func (m *Model) escapes(ctx context.Context, ends []*dense.Matrix, k int) (bool, error) {
	chains, width := ends[k].Rows, ends[k].Cols
	var rays []ray
	for chain := range chains {
		rays = append(rays, ray{chain, 0, width})
	}
	lone := min(width, mostLoneColumns)
	for i := range lone {
		rays = append(rays, ray{i % chains, i * width / lone, i*width/lone + 1})
	}
	near, err := m.massAlong(ctx, ends, k, rays, nearOnRay)
	if err != nil {
		return false, err
	}
	far, err := m.massAlong(ctx, ends, k, rays, farOnRay)
	for i := range far {
		if math.IsInf(far[i], 1) || far[i]-near[i] > -leastFall {
			return true, nil
		}
	}
	return false, err
}

// massAlong returns, for each ray, the log of the density times the volume at a distance along it.
func (m *Model) massAlong(ctx context.Context, ends []*dense.Matrix, k int, rays []ray, distance float64) ([]float64, error) {
	var chains []int
	for _, r := range rays {
		chains = append(chains, r.chain)
	}
	rows, support := slices.Clone(ends), m.energy.Views()[k].Family.Support()
	for view, x := range ends {
		rows[view] = x.Take(chains)
	}
	for i, r := range rays {
		for j := r.from; j < r.to; j++ {
			x := rows[k].At(i, j)
			rows[k].Set(i, j, x+outwards(support, distance*(x-m.means[k][j])))
		}
	}
	sums, err := m.joint().SumMissing(ctx, rows, nil)
	if err != nil {
		return nil, err
	}
	for i, r := range rays {
		sums.LogMass[i] += float64(r.to-r.from) * math.Log(distance)
	}
	return sums.LogMass, nil
}

// outwards turns a step into one of the same length that keeps a value in an unbounded support.
func outwards(support layers.Support, step float64) float64 {
	switch {
	case !math.IsInf(support.Min, 0):
		return math.Abs(step)
	case !math.IsInf(support.Max, 0):
		return -math.Abs(step)
	}
	return step
}
