package optim_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
	"github.com/harmonium/harmonium/samplers"
)

var errIdle = errors.New("it changed nothing")

// progressOf returns an error unless after is finite, and differs from before.
func progressOf(before, after []float64) error {
	switch sum := floats.Sum(after); {
	case math.IsNaN(sum) || math.IsInf(sum, 0):
		return fmt.Errorf("it gave %v", sum)
	case floats.EqualApprox(before, after, 1e-9):
		return errIdle
	}
	return nil
}

// trained returns the parameters of a tiny model after a step. The last never gets a gradient.
func trained(family layers.Family, change func(*optim.Problem)) (values []float64, err error) {
	spec := objectives.Preset{ZeroBiases: true, StartSD: 0.3}.Spec([]layers.Block{{Name: "x", Family: family, Size: 4}}, layers.Block{Family: &layers.Bernoulli{}, Size: 2})
	spec.Parameters = append(spec.Parameters, layers.Declaration{Name: "unused", Shape: []string{"1", "1"}})
	e, err := objectives.NewEnergy(spec, tensor.Float64)
	if err != nil {
		return nil, err
	}
	p := optim.Problem{Energy: e, Solver: &optim.CD{K: 1}, Optimizer: optim.NewMomentum(0.1, 0), Batch: 5}
	change(&p)
	trainer, err := optim.NewTrainer(p)
	if err = cmp.Or(err, e.Initialize(random.New(1), nil)); err != nil {
		return nil, err
	}
	batch, _ := trainer.Batch(p.Batch)
	for i := range p.Batch {
		batch.Views[0].Float64s()[4*i+i%4] = 1
	}
	err = batch.Step(0.5, random.New(2))
	for _, parameter := range e.Parameters() {
		values = append(values, parameter.Tensor().Float64s()...)
	}
	return values, err
}

// trains returns an error unless a step with the change is finite, and is not the step with the baseline.
func trains(family layers.Family, baseline, change func(*optim.Problem)) error {
	after, err := trained(family, change)
	if err != nil {
		return err
	}
	before, err := trained(family, baseline)
	return cmp.Or(err, progressOf(before, after))
}

func asIs(*optim.Problem)        {}
func still(p *optim.Problem)     { p.Optimizer = optim.NewMomentum(0, 0) }
func gaussian() *layers.Gaussian { return &layers.Gaussian{} }

// solves returns an error unless a solver moves its half of a sparse-coding problem.
func solves(bind func(optim.SparseProblem) (optim.SparseSolver, error), atoms bool) error {
	c := randomCoding(1, penalised(0.1), 20, 4, 3)
	node := c.Codes
	if atoms {
		node = c.Atoms
		random.New(1).Normal(c.codes.Tensor())
	}
	before := valuesOf(node.Value().(*tensor.Dense))
	solver, err := bind(c.SparseProblem)
	if err == nil {
		err = solver.Step([]gorgonia.ValueGrad{node})
	}
	return cmp.Or(err, progressOf(before, valuesOf(node.Value().(*tensor.Dense))))
}

func TestEveryPartChecksItsOptions(t *testing.T) {
	walk(t, layers.Families, func(f layers.Family) error {
		return trains(f, still, asIs)
	})
	walk(t, objectives.Penalties, func(penalty objectives.Penalty) error {
		term := objectives.Term{Penalty: registry.Choice[objectives.Penalty]{Part: penalty}, Of: "W", Weight: 1}
		switch penalty.(type) {
		case *objectives.MeanActivation:
			term.Of = "h"
		case *objectives.FormulaPenalty:
			term.Of = ""
		}
		return trains(gaussian(), asIs, func(p *optim.Problem) { p.Penalties = []objectives.Term{term} })
	})
	walk(t, samplers.Samplers, func(s samplers.Sampler) error {
		var family layers.Family = gaussian()
		if _, flips := s.(*samplers.Metropolis); flips {
			family = &layers.Bernoulli{}
		}
		// Chains that never leave the data give no gradient.
		return trains(family, still, func(p *optim.Problem) { p.Samplers = []samplers.Sampler{s} })
	})
	walk(t, optim.Solvers, func(s optim.Solver) error {
		return trains(gaussian(), still, func(p *optim.Problem) { p.Solver = s })
	})
	walk(t, optim.Optimizers, func(o optim.Optimizer) error {
		return trains(gaussian(), still, func(p *optim.Problem) { p.Optimizer = o })
	})
	walk(t, optim.Optimizers, func(o optim.Optimizer) error {
		p := layers.Filled("p", tensor.Float64, 1, 2, 1)
		p.Gradient().Float64s()[0] = 1
		err := o.Step([]gorgonia.ValueGrad{p})
		return cmp.Or(err, progressOf([]float64{1, 1}, p.Tensor().Float64s()))
	})
	walk(t, optim.Schedules, func(s optim.Schedule) error {
		return trains(gaussian(), still, func(p *optim.Problem) { p.Optimizer.(optim.Rule).Pacing().Schedule.Part = s })
	})
	walk(t, optim.Constraints, func(projection optim.Projection) error {
		return trains(gaussian(), still, func(p *optim.Problem) {
			p.Constraints = []optim.Constraint{{Projection: registry.Choice[optim.Projection]{Part: projection}, Of: "unused"}}
		})
	})
	walk(t, optim.CodeMethods, func(m optim.CodeMethod) error { return solves(m.BindCodes, false) })
	walk(t, optim.AtomMethods, func(m optim.AtomMethod) error { return solves(m.BindAtoms, true) })
}

// walk uses each part of a table with no options, which must work or be refused, and with each option out of range.
func walk[T any](t *testing.T, table *registry.Table[T], use func(T) error) {
	for _, name := range table.Names() {
		kind := reflect.TypeOf(table.Default(name).Part).Elem()
		if err := use(reflect.New(kind).Interface().(T)); err != nil && !errors.Is(err, registry.ErrInput) {
			t.Errorf("%v{}: %v", kind, err)
		}
		for _, field := range reflect.VisibleFields(kind) {
			key, _, _ := strings.Cut(field.Tag.Get("option"), ",")
			for _, bad := range outOfRange(field) {
				part := table.Default(name).Part
				if solver, ok := any(part).(*optim.Discriminative); ok { // It has no default.
					solver.Target = "x"
				}
				option := reflect.ValueOf(part).Elem().FieldByIndex(field.Index)
				if option.Kind() == reflect.Pointer {
					option.Set(reflect.New(field.Type.Elem()))
				}
				option = reflect.Indirect(option)
				for option.Kind() == reflect.Slice { // A list gets one element.
					option.Set(reflect.MakeSlice(option.Type(), 1, 1))
					option = option.Index(0)
				}
				option.Set(reflect.ValueOf(bad).Convert(option.Type()))
				if err := use(part); !errors.Is(err, registry.ErrInput) || !strings.Contains(strings.ReplaceAll(err.Error(), ".0", ""), key+": ") {
					t.Errorf("%v with %s = %v: got %v", kind, field.Name, bad, err)
				}
			}
		}
	}
}

func outOfRange(field reflect.StructField) (values []any) {
	for tag, beyond := range map[string]float64{"min": -3, "above": -0.5, "max": 1, "below": 0} {
		if limit, err := strconv.ParseFloat(field.Tag.Get(tag), 64); err == nil {
			values = append(values, limit+beyond)
		}
	}
	if field.Tag.Get("choices") != "" {
		values = append(values, "means")
	}
	if field.Tag.Get("option") != "" && field.Type.Kind() == reflect.Float64 {
		values = append(values, math.NaN(), math.Inf(1))
	}
	return values
}

func TestIncompleteProblemsAreRefused(t *testing.T) {
	l2 := objectives.Penalties.Default("l2")
	for want, term := range map[string]objectives.Term{
		"no weight":         {Penalty: l2, Of: "W"},
		"no penalty":        {Of: "W", Weight: 1},
		"start: 2 is out":   {Penalty: l2, Of: "W", Weight: 1, Start: 2},
		"weight: NaN is no": {Penalty: l2, Of: "W", Weight: math.NaN()},
	} {
		_, err := trained(gaussian(), func(p *optim.Problem) { p.Penalties = []objectives.Term{term} })
		term.Of = "a"
		for _, err := range []error{err, penalised(0.1, term).Check(3)} {
			if !errors.Is(err, registry.ErrInput) || !strings.Contains(err.Error(), want) {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	}
	for want, change := range map[string]func(*optim.Problem){
		"needs an energy, a solver": func(p *optim.Problem) { p.Solver = nil },
		"rate: -1 is out":           func(p *optim.Problem) { p.Optimizer = optim.NewMomentum(-1, 5) },
		"rates.0.rate: -1 is out": func(p *optim.Problem) {
			p.Optimizer.(optim.Rule).Pacing().Rates = []optim.ParameterRate{{Of: "W", Rate: -1}}
		},
		"schedule: the schedule": func(p *optim.Problem) { p.Optimizer.(optim.Rule).Pacing().Schedule.Name = "cosine" },
		"more memory":            func(p *optim.Problem) { p.Solver = &optim.Tempering{Temperatures: 200, Chains: 100_000, K: 1} },
	} {
		t.Setenv("HARMONIUM_MEMORY", strconv.Itoa(400<<20))
		if _, err := trained(gaussian(), change); !errors.Is(err, registry.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}

	var off objectives.Term
	off.SetDefaults()
	off.Penalty, off.Of, off.Weight = l2, "W", 0
	if err := trains(gaussian(), asIs, func(p *optim.Problem) { p.Penalties = []objectives.Term{off} }); !errors.Is(err, errIdle) {
		t.Errorf("a weight of 0, as a config gives it: %v", err)
	}
}

func TestARateHoldsOnlyWhatItNames(t *testing.T) {
	for of, want := range map[string][]string{"W_img": {"W_img"}, "W": {"W_img", "W_img_edges"}, "b_img_edges": {"b_img_edges"}} {
		views := []layers.Block{{Name: "img", Family: gaussian(), Size: 2}, {Name: "img_edges", Family: gaussian(), Size: 2}}
		e := scattered(t, objectives.Preset{}.Spec(views, layers.Block{Family: &layers.Bernoulli{}, Size: 2}), tensor.Float64)
		start, optimizer := e.Copy(tensor.Float64), optim.NewMomentum(0.1, 0)
		optimizer.Rates = []optim.ParameterRate{{Of: of}}
		takeSteps(t, stepper(t, optim.Problem{Energy: e, Solver: &optim.CD{K: 1}, Optimizer: optimizer, Batch: 5}, 5), 1)
		for _, p := range e.Parameters() {
			held := slices.Equal(valuesOf(p.Tensor()), valuesOf(start.Parameter(p.Name()).Tensor()))
			if held != slices.Contains(want, p.Name()) || held != (optimizer.RateOf(p.Name()) == 0) {
				t.Errorf("with a rate of 0 for %s, %s is held: %v; RateOf gives %g", of, p.Name(), held, optimizer.RateOf(p.Name()))
			}
		}
	}
}
