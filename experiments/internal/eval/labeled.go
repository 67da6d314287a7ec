package eval

import (
	"fmt"
	"strings"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// labelUser is an evaluator that learns from labels or scores against them, and so is shown only the rows that have one.
type labelUser interface{ usesLabels() }

func (*Protocol) usesLabels()   {}
func (*freeEnergy) usesLabels() {}

// keepLabeled takes the rows without a label out of a labelUser's input. If there are any, it returns a sentence that counts them.
func (s Spec) keepLabeled(in *evaluate.Input) (passedOver string, err error) {
	if _, ok := s.Part.(labelUser); !ok {
		return "", nil
	}
	testIsValidation := in.Test.Data == in.Validation.Data // as in a trial; runOne must still see that
	var counts []string
	for i, rows := range splitsOf(in) {
		if rows.Data == nil || rows.Labels == nil {
			continue
		}
		name, labeled, all := [...]string{"training", "test", "validation"}[i], rows.Labeled(), rows.Len()
		if len(labeled) == all {
			continue
		}
		if labeled == nil {
			return "", fault.Inputf("none of the %d %s rows has a label; label more rows, or change data.split", all, name)
		}
		counts = append(counts, fmt.Sprintf("%d of %d %s rows", all-len(labeled), all, name))
		kept := evaluate.Rows{Data: rows.Take(labeled)}
		if rows.Features != nil {
			kept.Features = dense.From(rows.Features).Take(labeled)
		}
		*rows = kept
	}
	if testIsValidation {
		in.Test = in.Validation
	}
	if counts == nil {
		return "", nil
	}
	return "The scores against the labels pass over the rows that have none: " + strings.Join(counts, ", ") + ".", nil
}
