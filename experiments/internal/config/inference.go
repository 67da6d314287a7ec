package config

import (
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/models"
)

// inferenceFlag marks the options that say how a trained model is applied, and not what its parameters mean.
const inferenceFlag = "inference"

// likelihoodKey is the type of the evaluator that scores likelihoods, and the key of its options in a Stored.
const likelihoodKey = "loglik"

// Stored is the config inside a saved model, with no default filled in. Using the model needs none of the evaluators,
// and only the options of its likelihood are kept.
type Stored struct {
	Config     `option:",inline"`
	Estimation models.Estimation `option:"loglik,inference"`
}

// ParseStored reads the config inside a saved model.
func ParseStored(path string, text []byte) (*Stored, error) {
	root, err := options.Parse(text, options.LineOf(path))
	if err != nil {
		return nil, err
	}
	s := new(Stored)
	s.Estimation.SetDefaults()
	if evaluators := root.Child("evaluate"); evaluators != nil {
		root.Remove(evaluators)
		if i := slices.IndexFunc(evaluators.Children, isLikelihood); i >= 0 {
			if err := new(options.Decoder).Decode(evaluators.Children[i], options.Root(&s.Estimation, "open")); err != nil {
				return nil, err
			}
		}
	}
	return s, (&options.Decoder{Stored: true}).Decode(root, s.root())
}

// isLikelihood reports whether an entry of evaluate gives options of the likelihood.
func isLikelihood(evaluator *options.Node) bool {
	kind := evaluator.Child(options.TypeKey)
	return kind != nil && kind.Text == likelihoodKey
}

// Adjust applies each key=value of sets, which may reach only the options of inference. scores says whether the model
// has a likelihood, and so a use for s.Estimation.
func (s *Stored) Adjust(sets []string, scores bool) error {
	own := options.Root(s).Flagged(inferenceFlag)
	allowed := slices.DeleteFunc(slices.Clone(own), func(p options.Placed) bool { return !scores && p.Keys[0] == likelihoodKey })
	tree, err := options.Parse(options.Root(s).Encode(), func(int) string { return "the model's config" })
	if err != nil {
		return err
	}
	for _, set := range sets {
		if !slices.ContainsFunc(allowed, func(p options.Placed) bool { return p.Holds(set) }) {
			return fault.Inputf("-set %s: %s", set, s.describeAllowed(allowed))
		}
		if err := tree.Override(set, "-set "+set, nil); err != nil {
			return err
		}
	}
	// A part that is newly chosen needs its defaults. But no other option may take today's default, since the model may
	// be older than that. So the tree is read into a new config, from which only the options of inference are taken.
	changed := new(Stored)
	changed.Estimation.SetDefaults()
	if err := new(options.Decoder).Decode(tree, options.Root(changed)); err != nil {
		return err
	}
	for i, option := range options.Root(changed).Flagged(inferenceFlag) {
		own[i].Value.Set(option.Value)
	}
	return nil
}

func (s *Stored) describeAllowed(allowed []options.Placed) string {
	var keys []string
	for _, option := range allowed {
		keys = append(keys, option.Keys[0])
	}
	const otherwise = "to change anything else, train a new model"
	if keys == nil {
		return "a saved model of type " + s.Model.Name + " has no options of inference to set; " + otherwise
	}
	return "a saved model takes only its options of inference, which are " + strings.Join(keys, ", ") + " and the keys under them; " + otherwise
}
