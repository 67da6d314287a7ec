package eval

import (
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/internal/fault"
)

// namer is an evaluator whose metrics are known before it runs, so that a study can refuse a slip in a name at once.
type namer interface {
	// metrics lists every metric that it may give on data with these views, relative to its own name.
	metrics(views []string) []string
}

// Metrics lists every metric that the evaluator may give, without those of the validation rows.
// It returns nil if the evaluator does not say.
func (s Spec) Metrics(views []string) (names []string) {
	if n, ok := s.Part.(namer); ok {
		for _, name := range n.metrics(views) {
			names = append(names, dotted(s.Heading(), name))
		}
	}
	return names
}

// Heads reports whether a metric's name starts with the evaluator's.
func (s Spec) Heads(metric string) bool { return strings.HasPrefix(metric+".", s.Heading()+".") }

// MeasuresError reports whether the evaluator's metrics are known to be errors, of which less is better.
func (s Spec) MeasuresError() bool {
	_, ok := s.Part.(interface{ measuresError() })
	return ok
}

// CheckRanking refuses one of the evaluator's metrics, if it is known that models cannot be ranked by that.
func (s Spec) CheckRanking(metric string) error {
	e, ok := s.Part.(*loglik)
	_, clusters := s.Part.(*clustering)
	switch {
	case clusters && metric == dotted(s.Heading(), "trivial"):
		return fault.Inputf("%s does not say how good a model is; choose by %s%s.nmi", metric, ValidationPrefix, s.Heading())
	case !ok || !s.Heads(metric):
	case strings.HasSuffix(metric, ".se") || strings.HasSuffix(metric, ".independent"):
		return fault.Inputf("%s does not say how good a model is; choose by %s%s", metric, ValidationPrefix, s.Heading())
	case strings.HasSuffix(metric, ".reverse") && !e.Reverse:
		return fault.Inputf("%s is not measured; give the evaluator %s the option reverse: true", metric, s.Heading())
	}
	return nil
}

func (*reconstruction) measuresError() {}
func (*prediction) measuresError()     {}
func (*imputation) measuresError()     {}

func (p *Protocol) metricsOf(c classifier) (names []string) {
	if len(p.Labels) == 0 {
		return c.variants()
	}
	for _, variant := range c.variants() {
		for _, labels := range p.Labels {
			name := dotted(variant, "labels", strconv.Itoa(labels))
			names = append(names, name)
			if p.Draws > 1 {
				names = append(names, name+".sd")
			}
		}
	}
	return names
}

func (e *KNN) metrics([]string) []string { return e.metricsOf(e) }
func (e *GDA) metrics([]string) []string { return e.metricsOf(e) }
func (e *SVM) metrics([]string) []string { return e.metricsOf(e) }

func (*Latents) metrics([]string) []string { return []string{"mean", "min", "recovered"} }

func (*Structure) metrics([]string) []string {
	return []string{"f1", "exact", "switches.f1", "switches.exact", "solved"}
}

func (*Lines) metrics(views []string) []string {
	names := []string{"all", "shared"}
	for _, view := range views {
		names = append(names, "shared."+view, "specific."+view)
	}
	return names
}

func (*Variance) metrics(views []string) (names []string) {
	for _, view := range views {
		names = append(names, "max."+view, "total."+view)
	}
	return names
}

func (*imputation) metrics(views []string) []string {
	names := []string{""}
	for _, view := range views {
		names = append(names, "view."+view)
	}
	return names
}

func (*sharingTest) metrics([]string) []string { return []string{"confirmed", "tested"} }

func (*loglik) metrics([]string) []string {
	names := []string{"log_partition", "exact", "effective_chains"}
	for _, split := range []string{"train", "test"} {
		names = append(names, split, split+".low", split+".high", split+".se", split+".reverse", split+".independent")
	}
	return names
}

func (*pseudoLikelihood) metrics([]string) []string { return []string{"train", "test"} }
func (*reconstruction) metrics([]string) []string   { return []string{"train", "test"} }
func (*prediction) metrics([]string) []string       { return []string{"", "squared_error"} }
func (*freeEnergy) metrics([]string) []string       { return []string{""} }
