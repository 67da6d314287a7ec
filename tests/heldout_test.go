package tests

import (
	"strings"
	"testing"
)

func TestHeldOutSources(t *testing.T) {
	d := newDesk(t)
	d.writeViews(40)
	d.write("doubled.csv", "a,b,c,d,e,f\n"+strings.Repeat("200,202,198,204,196,200\n", 3))
	d.write("plain.csv", "a,b,c,d,e,f\n"+strings.Repeat("100,101,99,102,98,100\n", 3))
	d.write("c.yaml", `data:
  views:
    - {name: left, train: left.csv, validation: {path: doubled.csv, preprocess: [{type: scale, factor: 0.5}]}, test: plain.csv, preprocess: [standardize]}
    - {name: right, train: right.csv}
model: {type: dwh, hidden: 3}
train: {epochs: 3}
`)
	d.mentions(d.succeed("run -config c.yaml -out run").stderr, "3 validation, 3 test", "right has no validation source")
	if features := d.arrays("run/features.npz"); features["validation"] == "" || features["validation"] != features["test"] {
		t.Error("the same rows have other features as validation rows than as test rows")
	}
	if d.result("run").Inputs["doubled.csv"] == "" {
		t.Error("the validation file is not among the inputs")
	}
	d.fail("run -config c.yaml -out clash -set data.split.validation=0.2", 2, "data.split.validation", "validation rows of its own")
	d.fail("run -config c.yaml -out raw -set model.type=raw", 2, "right is missing in all the validation rows", "add fill")
	d.fail("run -config c.yaml -out unscored -set evaluate=[loglik] -set data.views.0.validation=null -set data.views.1.validation=right.csv", 2,
		"evaluate.0", "in the validation rows, every row has too many missing cells")
	if d.has("unscored") {
		t.Error("rows that have no likelihood were refused only after training")
	}
	d.succeed("run -config c.yaml -out filled -set model.type=raw -set data.views.1.preprocess=[fill]")
}
