package features

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/rounding"
)

// Recipe is one view's preprocessing, as a config gives it.
type Recipe struct {
	Steps Chain // fitted on the learning rows, and applied to every split

	// Each source's own steps come first, and may not learn anything.
	// Validation and test rows take those of Train if theirs are nil.
	Train, Validation, Test, Unlabeled Chain
}

// CheckSource returns an error, blamed on the step's index, if a source's own chain has a step that learns.
func CheckSource(chain Chain) error {
	for i, c := range chain {
		if _, learns := c.Part.(fitter); learns {
			return fault.Atf(strconv.Itoa(i), "%s learns from the rows, so it cannot be one source's own step; move it to the view's preprocess", c.Name)
		}
	}
	return nil
}

// Prepare fits each view's recipe on the learning rows, and returns the preprocessed set with each view's pipeline.
// Errors are blamed on keys such as "0.preprocess.1", where 0 is the view's index.
func Prepare(ctx context.Context, set *splits.Set, recipes []Recipe, env Env) (*splits.Set, []*Pipeline, error) {
	if len(recipes) != len(set.Names) {
		return nil, nil, fmt.Errorf("features: %d recipes for %d views", len(recipes), len(set.Names))
	}
	env.InPlace = env.InPlace && !sharesMemory(set)
	views := make([]*fitting, len(recipes))
	for i, r := range recipes {
		rows := set.Learning().Views[i]
		p := &Pipeline{Float64: env.Precision != dense.Float64 && len(rounding.NeedFloat64(rows.Matrix)) > 0}
		views[i] = &fitting{index: i, name: set.Names[i], pipeline: p, job: p.start(ctx, env, set.Names[i]), rows: rows}
		if err := views[i].start(r, set.Unlabeled != nil); err != nil {
			return nil, nil, views[i].blame(err, "learning")
		}
	}
	if err := fitTogether(views); err != nil {
		return nil, nil, err
	}

	out := *set
	for _, split := range out.Slots() {
		if *split != nil {
			fresh := **split
			fresh.Views = slices.Clone(fresh.Views)
			*split = &fresh
		}
	}
	pipelines := make([]*Pipeline, len(views))
	for i, v := range views {
		var err error
		if pipelines[i], err = v.finish(&out, env); err != nil {
			return nil, nil, err
		}
	}
	return &out, pipelines, nil
}

// sharesMemory reports whether two blocks start at one place, as they might if they were read from one file.
func sharesMemory(set *splits.Set) bool {
	seen := map[*byte]bool{}
	for _, slot := range set.Slots() {
		split := *slot
		for i := 0; split != nil && i < len(split.Views); i++ {
			var memory []byte
			switch b := split.Views[i]; {
			case b.Matrix != nil && b.Matrix.F32 != nil:
				memory = bytesOf(b.Matrix.F32)
			case b.Matrix != nil:
				memory = bytesOf(b.Matrix.F64)
			case len(b.Images) > 0:
				memory = bytesOf(b.Images[0].Pixels)
			}
			if len(memory) == 0 {
				continue
			}
			if seen[&memory[0]] {
				return true
			}
			seen[&memory[0]] = true
		}
	}
	return false
}

// fitTogether takes every view as far as its next balance step, or its end, and so learns the widths that those steps need.
func fitTogether(views []*fitting) error {
	meanWidth := 0.0
	for waiting := true; waiting; {
		waiting = false
		total, count := 0.0, 0.0
		for _, v := range views {
			if err := v.advance(meanWidth); err != nil {
				return v.blame(err, "learning")
			}
			waiting = waiting || v.fitted < len(v.shared)
			if v.rows.Matrix != nil {
				total += float64(v.rows.Matrix.Cols)
				count++
			}
		}
		meanWidth = max(total/max(count, 1), 1)
	}
	return nil
}

// fitting is one view on its way through Prepare.
type fitting struct {
	index    int
	name     string
	pipeline *Pipeline
	job      *job
	own      map[string][]stage // each source's own, under the name of its split
	shared   []stage
	rows     splits.Block // the learning rows, after shared[:fitted]
	fitted   int
}

func stagesOf(chain Chain, key string) []stage {
	stages := make([]stage, len(chain))
	for i, c := range chain {
		stages[i] = stage{name: c.Name, step: c.Part, key: key + "." + strconv.Itoa(i)}
	}
	return stages
}

// start applies the learning source's own steps.
func (v *fitting) start(r Recipe, unlabeled bool) (err error) {
	v.own, v.shared = map[string][]stage{}, stagesOf(r.Steps, "preprocess")
	for i, chain := range []Chain{r.Train, r.Validation, r.Test, r.Unlabeled} {
		name := splits.Names[i]
		if err := CheckSource(chain); err != nil {
			return fault.At(name+".preprocess", err)
		}
		v.own[name] = stagesOf(chain, name+".preprocess")
		if heldOut := name == "validation" || name == "test"; heldOut && chain == nil {
			v.own[name] = v.own["train"]
		}
	}
	own := v.own["train"]
	if unlabeled {
		own = v.own["unlabeled"]
	}
	v.pipeline.In = layoutOf(v.rows)
	if v.rows, err = v.job.record(own, v.rows); err == nil {
		v.pipeline.extent = extentOf(v.rows)
	}
	return err
}

// record runs stages, and notes the layout that each one meets.
func (j *job) record(stages []stage, b splits.Block) (_ splits.Block, err error) {
	for i := range stages {
		stages[i].in = layoutOf(b)
		if b, err = j.run(&stages[i], b); err != nil {
			break
		}
	}
	return b, err
}

// advance fits and applies shared steps until it meets a balance step that meanWidth is not for. 0 is for none.
func (v *fitting) advance(meanWidth float64) (err error) {
	for ; v.fitted < len(v.shared); v.fitted++ {
		s := &v.shared[v.fitted]
		if _, balances := s.step.(*balance); balances && meanWidth == 0 {
			return nil
		}
		v.job.step, v.job.meanWidth, meanWidth = s.name, meanWidth, 0
		if step, learns := s.step.(fitter); learns {
			if s.state, err = step.fit(v.job, v.rows); err != nil {
				return s.blame(err)
			}
		}
		if v.rows, err = v.job.record(v.shared[v.fitted:v.fitted+1], v.rows); err != nil {
			return err
		}
	}
	return nil
}

// finish replaces the view's block in every split of set.
func (v *fitting) finish(set *splits.Set, env Env) (*Pipeline, error) {
	p := v.pipeline
	p.stages, p.own = slices.Concat(v.own["train"], v.shared), len(v.own["train"])
	if lost := rounding.NeedFloat64(v.rows.Matrix); p.Float64 && len(lost) > 0 {
		v.job.warnf("column %d (from 1) runs from %v to %v, and float32 keeps few or none of the digits that differ; "+
			"add standardize to the view's preprocess, or set precision: float64", lost[0].Column+1, lost[0].Low, lost[0].High)
	}
	learning := &set.Learning().Views[v.index]
	*learning = rounded(v.rows, env.Precision)
	v.rows = splits.Block{}
	train := &set.Train.Views[v.index]
	if set.Unlabeled != nil {
		v.job.warnIfConstant(*learning, "unlabeled")
		if err := v.passTraining(train, env); err != nil {
			return nil, v.blame(err, "training")
		}
	}
	v.job.warnIfConstant(*train, "training")
	p.Out = layoutOf(*train)
	for _, other := range []struct {
		name  string
		split *splits.Split
	}{{"validation", set.Validation}, {"test", set.Test}} {
		if other.split == nil {
			continue
		}
		rows, err := p.pass(p.start(v.job.ctx, env, v.name), v.own[other.name], other.split.Views[v.index], other.name, env.Precision)
		if err != nil {
			return nil, v.blame(err, other.name)
		}
		other.split.Views[v.index] = rows
	}
	return p, nil
}

// passTraining preprocesses the training rows of a view that was fitted on unlabeled ones.
func (v *fitting) passTraining(train *splits.Block, env Env) error {
	p := v.pipeline
	j := p.start(v.job.ctx, env, v.name)
	p.In = layoutOf(*train)
	rows, err := j.record(p.stages[:p.own], *train)
	if err != nil {
		return err
	}
	// The two sets may well be of different things, so only their overall scales should agree.
	unlabeled := p.extent
	p.extent = extentOf(rows)
	unlabeled.compareScale(j, p.extent, "training", "unlabeled")
	rows, err = j.record(p.stages[p.own:], rows)
	*train = rounded(rows, env.Precision)
	return err
}

func (v *fitting) blame(err error, rows string) error {
	if !fault.IsInput(err) {
		return err
	}
	return fault.At(strconv.Itoa(v.index), fmt.Errorf("view %s, %s rows: %w", v.name, rows, err))
}
