package optim

import (
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

func init() {
	Solvers.Register("trajectory-tempering", "persistent chains that exchange states with samples of an earlier state of the model; it gives log Z as it goes",
		func() Solver { return &TrajectoryTempering{K: 10, Reservoir: 1000, Renew: 50} })
}

// TrajectoryTempering (Béreux, Decelle, Furtlehner and Seoane) is persistent CD whose chains also change places with
// samples of a frozen earlier model; see samplers.Trajectory. That gives each mode its right share even where no chain
// can cross between modes.
//
// The odds between modes swing by nats at rates that persistent CD takes in its stride, because its chains are too slow
// to notice. So this solver lowers a Rule's rates until the frozen model stays near. It therefore learns slowly, and is
// best begun late, to put right the modes that persistent CD has shaped.
type TrajectoryTempering struct {
	K         int     `option:"k" help:"sweeps of the sampler in each step" min:"1" max:"1000"`
	Reservoir int     `option:"reservoir" help:"samples that are kept of the frozen model" min:"2" max:"1000000"`
	Renew     int     `option:"renew" help:"the steps after which the model is frozen anew" min:"1" max:"100000"`
	Start     float64 `option:"start" help:"the share of training that is plain persistent CD, before the exchanges begin" min:"0" max:"1"`
	Restart   float64 `option:"restart" help:"until then, the chance in each step that a chain goes back to a row of the data, and again that it takes half of that row's cells; for chains that hardly mix" min:"0" max:"1"`
}

const (
	// offerEvery is the steps between offers of an exchange, each of which costs about two sweeps.
	offerEvery = 5
	// auditEvery is the renewals between searches for modes that the reservoir lacks.
	auditEvery = 3
	// The rates' factor begins at 1, or at latePace if persistent CD has had time to make the model sharp. At each renewal
	// it falls if the reservoir is worth less than slowBelow of its samples under the present model, or the data would
	// be, and rises, up to 1, if it is worth more than hastenAbove.
	latePace, leastPace    = 1.0 / 32, 1.0 / 1024
	slowBelow, hastenAbove = 0.5, 0.8
	slowing, hastening     = 0.5, 1.5
)

// The cells of the solver's own state.
const (
	chainsCell   = "chains"
	paceCell     = "trajectory.pace"
	exchangeCell = "trajectory.exchange"
	stepsCell    = "trajectory.steps" // since the last audit
	rowsCell     = "trajectory.rows." // the latest full batch of each view
	restartCell  = "trajectory.restart"
)

// Loss implements Solver.
func (tt *TrajectoryTempering) Loss(s *Step, data objectives.State) (_ *gorgonia.Node, err error) {
	chains := s.RecallState(chainsCell, s.Batch, data)
	if chance := s.Recall(restartCell, 1, 1, tt.Restart); tt.Restart > 0 && data.Rows() == s.Batch {
		chains = restarted(s, chains, data, chance)
	}
	chains = s.Sweeps(chains, tt.K) // A sweep draws the hidden block first, so an exchange need only bring the views.
	s.RememberState(chainsCell, chains)

	for k, view := range s.Field.Model().Views() {
		if s.Recall(rowsCell+view.Name, s.Batch, view.Size, 0); data.Rows() == s.Batch {
			s.Remember(rowsCell+view.Name, data[k][0])
		}
	}

	t := s.trainer
	if t.trajectory == nil {
		if t.trajectory, err = samplers.NewTrajectory(t.problem.Energy, t.problem.Samplers, tt.Reservoir, tt.K, s.Memory()); err != nil {
			return nil, err
		}
	}
	s.pace = s.Recall(paceCell, 1, 1, 1)
	s.Report("exchange", s.Recall(exchangeCell, 1, 1, 0))
	s.Report("pace", s.pace)
	s.Recall(stepsCell, 1, 1, 0)
	s.Before(func(stream *random.Stream) error { return tt.exchange(t, stream) })
	return s.contrast(data, chains), nil
}

// restarted puts each chain back at a row of the data with some chance, so that no cluster is left without chains. With the same
// chance it takes only half of that row's cells, since it is between clusters that modes form which no chain would ever visit.
func restarted(s *Step, chains, data objectives.State, chance *gorgonia.Node) objectives.State {
	column := s.Sum(chains[0][0], 1)
	whole, half := s.Less(s.Uniform(column), chance), s.Scale(s.Less(s.Uniform(column), chance), 0.5)
	for k, view := range s.Field.Model().Views() {
		taken, x := whole, s.Stop(data[k][0])
		if isDrawnAnew(s.trainer.problem, k) { // Otherwise a mixture that is no valid state could stay.
			taken = s.Less(s.Uniform(x), s.Add(whole, half))
		}
		chains[k] = view.Statistics(s.Builder, s.Where(taken, x, chains[k][0]))
	}
	return chains
}

// isDrawnAnew reports whether a sweep draws every cell of view k from the hidden units and the other views.
func isDrawnAnew(p Problem, k int) bool {
	if k < len(p.Samplers) && p.Samplers[k] != nil {
		if _, isGibbs := p.Samplers[k].(*samplers.Gibbs); !isGibbs {
			return false
		}
	}
	return p.Energy.Hidden() >= 0 && p.Energy.Affine(k)
}

// exchange does the work between two steps.
func (tt *TrajectoryTempering) exchange(t *Trainer, stream *random.Stream) error {
	cell := func(name string) *dense.Matrix { return dense.FromTensor(t.memory.Cell(name).Tensor()) }
	if t.progress < tt.Start || cell(chainsCell+".fresh").At(0, 0) != 0 {
		return nil
	}
	e, pace := t.problem.Energy, cell(paceCell)
	var chains, rows []*tensor.Dense
	for _, view := range e.Views() {
		chains = append(chains, t.memory.Cell(chainsCell+".block."+view.Name).Tensor())
		rows = append(rows, t.memory.Cell(rowsCell+view.Name).Tensor())
	}
	if !t.trajectory.Started() {
		if tt.Start > 0 {
			pace.Set(0, 0, latePace)
		}
		cell(restartCell).Set(0, 0, 0)
		return t.trajectory.Start(t.ctx, e, rows, stream)
	}
	if cell(stepsCell).At(0, 0) == 0 {
		if err := t.trajectory.Audit(t.ctx, e, rows, stream); err != nil {
			return err
		}
	}
	sinceAudit := (int(cell(stepsCell).At(0, 0)) + 1) % (auditEvery * tt.Renew)
	cell(stepsCell).Set(0, 0, float64(sinceAudit))
	steps := sinceAudit % tt.Renew
	if steps%offerEvery != 0 {
		return nil
	}
	if err := t.trajectory.Hop(e, rows, stream); err != nil {
		return err
	}
	share, err := t.trajectory.Offer(e, chains, stream)
	if cell(exchangeCell).Set(0, 0, share); err != nil || steps > 0 {
		return err
	}
	drift, err := t.trajectory.Drift(e, rows)
	if err != nil {
		return err
	}
	worth, err := t.trajectory.Advance(e, stream)
	switch worth = min(worth, math.Exp(-drift)); { // Log weights of that variance would leave this share.
	case worth < slowBelow:
		pace.Set(0, 0, max(leastPace, slowing*pace.At(0, 0)))
	case worth > hastenAbove:
		pace.Set(0, 0, min(tt.fastestPace(), hastening*pace.At(0, 0)))
	}
	return err
}

// fastestPace is low where chains need restarts: once those end, nothing holds down the modes that no sample is in.
func (tt *TrajectoryTempering) fastestPace() float64 {
	if tt.Restart > 0 && tt.Start > 0 {
		return 2 * latePace
	}
	return 1
}
