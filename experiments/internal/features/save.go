package features

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// savedPipeline is the JSON under the name "steps". What step i learned lies beside it, as "i.shift" and the like.
type savedPipeline struct {
	In    Layout       `json:"in"`
	Out   Layout       `json:"out"`
	Steps []savedStage `json:"steps"`

	Float64 bool    `json:"float64,omitempty"`
	Own     int     `json:"own,omitempty"`
	Extent  *extent `json:"extent,omitempty"`
}

type savedStage struct {
	Type    string          `json:"type"`
	Options json.RawMessage `json:"options"`
	In      Layout          `json:"in"`
}

// Save stores the whole pipeline in a, which should be under a prefix of its own.
func (p *Pipeline) Save(a *store.Archive) error {
	saved := savedPipeline{In: p.In, Out: p.Out, Steps: []savedStage{}, Float64: p.Float64, Own: p.own, Extent: p.extent}
	for i, s := range p.stages {
		options, err := json.Marshal(s.step)
		if err != nil {
			return err
		}
		saved.Steps = append(saved.Steps, savedStage{s.name, options, s.in})
		for _, name := range slices.Sorted(maps.Keys(s.state)) {
			a.Under(strconv.Itoa(i)).Put(name, s.state[name])
		}
	}
	if p.extent != nil && p.extent.columns != nil {
		a.Put("ranges", p.extent.columns)
	}
	return a.PutJSON("steps", saved)
}

// Load returns the pipeline that Save stored.
func Load(a *store.Archive) (*Pipeline, error) {
	var saved savedPipeline
	if err := a.JSON("steps", &saved); err != nil {
		return nil, err
	}
	p := &Pipeline{In: saved.In, Out: saved.Out, Float64: saved.Float64, own: min(max(saved.Own, 0), len(saved.Steps)), extent: saved.Extent}
	if p.extent != nil {
		p.extent.columns, _ = a.Matrix("ranges") // Images have none.
	}
	for i, s := range saved.Steps {
		loaded, err := s.load(a.Under(strconv.Itoa(i)))
		if err != nil {
			return nil, fault.Inputf("%s: cannot load its preprocessing, which is damaged or from a later release: %w", a.Path(), err)
		}
		p.stages = append(p.stages, loaded)
	}
	return p, nil
}

func (s savedStage) load(a *store.Archive) (stage, error) {
	step, err := Steps.New(s.Type)
	if err != nil {
		return stage{}, err
	}
	if err := json.Unmarshal(s.Options, step); err != nil {
		return stage{}, err
	}
	if v, ok := step.(interface{ Validate() error }); ok {
		if err := v.Validate(); err != nil {
			return stage{}, err
		}
	}
	learned := state{}
	for _, name := range a.Names() {
		m, err := a.Matrix(name)
		if err != nil {
			return stage{}, err
		}
		learned[name] = m.As(dense.Float64)
	}
	return stage{name: s.Type, step: step, state: learned, in: s.In}, nil
}
