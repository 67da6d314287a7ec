package tests

import (
	"os"
	"strings"
	"testing"
)

func TestTheModelAloneEncodes(t *testing.T) {
	for kind := range strings.FieldsSeq("efh dwh mvh sa-mvh sparse-coding pca cca sparse-filtering raw") {
		t.Run(kind, func(t *testing.T) {
			d := newDesk(t)
			d.writeViews(40)
			d.write("e.yaml", twoViews+"model: {hidden: 4, type: "+kind+"}\ntrain: {epochs: 3}\noutput: {report: false}\n")
			d.succeed("run -config e.yaml -out a")
			want := d.arrays("a/features.npz")["train"]
			d.write("moved.npz", d.read("a/model.npz"))
			if err := os.RemoveAll(d.path("a")); err != nil {
				t.Fatal(err)
			}
			d.succeed("encode -model moved.npz -view right=right.csv -view left=left.csv -o f.npy")
			if d.read("f.npy") != want {
				t.Error("encode and the run gave different features")
			}
		})
	}
}

func TestEncodeRefusesWhatItCannotDo(t *testing.T) {
	d := experimentDesk(t)
	d.succeed("run -config e.yaml -out a -set model.type=pca")
	const both = " -view left=left.csv -view right=right.csv"
	d.write("taken.npy", "precious")
	d.write("cut.npz", d.read("a/model.npz")[:500])
	d.fail("encode -model a -o taken.npy"+both, 2, "-force")
	d.fail("encode -model cut.npz -o f.npy"+both, 2, "cut.npz is damaged")
	d.fail("encode -model a/features.npz -o f.npy"+both, 2, "not a Harmonium model")
	d.fail("encode -model a -o f.npy -view left=left.csv", 2, "-view right=FILE")
	d.fail("encode -model a -o f.npy -view lfet=left.csv", 2, "its views are left, right")
	d.fail("encode -model a -o f.npy -view left=right.csv -view right=right.csv", 2, "left", "4", "6")
	d.fail("predict -model a -o f.npy -view left=left.csv -target right", 2, "pca cannot predict")
	if d.read("taken.npy") != "precious" || d.has("f.npy") {
		t.Error("a refused command wrote a file")
	}
}

func TestIDsReachEveryOutput(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "sample,x,y\ns1,1,0\ns2,0,1\n=s3,1,1\n")
	d.write("b.csv", "sample,z\n=s3,0\ns1,1\ns2,1\n")
	d.write("e.yaml", `data:
  views: [{name: a, train: {path: a.csv, id: sample}}, {name: b, train: {path: b.csv, id: sample}}]
model: {type: raw}
output: {csv: true}
`)
	d.succeed("run -config e.yaml -out run")
	d.succeed("encode -model run -view a=a.csv -view b=b.csv -o f.csv")
	d.succeed("encode -model run -view a=a.csv -view b=b.csv -o f.npy")
	for _, name := range []string{"f.csv", "run/features_train.csv"} {
		d.mentions(d.read(name), "\ns1,1,0,1\ns2,0,1,1\n'=s3,1,1,0\n")
	}
	d.mentions(d.read("f.ids.csv"), "id\ns1\ns2\n")
	if d.arrays("run/features.npz")["train_ids"] == "" {
		t.Error("features.npz has no ids")
	}
}

func TestColumnsAreMatchedByName(t *testing.T) {
	d := newDesk(t)
	d.write("train.csv", "x,y\n1,2\n3,4\n")
	d.write("new.csv", "y,x\n6,5\n")
	d.write("e.yaml", "data: {views: [{name: a, train: train.csv}]}\nmodel: {type: raw}\n")
	d.succeed("run -config e.yaml -out run")
	d.succeed("encode -model run -view a=new.csv -o f.csv")
	d.mentions(d.read("f.csv"), "\n5,6\n")
}

func TestPredictionsAreHeadedByTheViewsColumns(t *testing.T) {
	d := experimentDesk(t)
	d.succeed("run -config e.yaml -out run -set train.epochs=1")
	d.succeed("predict -model run -view left=left.csv -target right -o p.csv")
	if header, _, _ := strings.Cut(d.read("p.csv"), "\n"); header != "p,q,r,s" {
		t.Errorf("the header is %q", header)
	}
}

func TestInitFromWithNoEpochsKeepsTheModel(t *testing.T) {
	d := experimentDesk(t)
	d.succeed("run -config e.yaml -out a")
	d.succeed("run -config e.yaml -out b -set model.init_from=a -set train.epochs=0")
	before, after := d.arrays("a/model.npz"), d.arrays("b/model.npz")
	for name := range strings.FieldsSeq("W_left W_right b_left b_right c s") {
		if before[name] == "" || before[name] != after[name] {
			t.Errorf("%s changed", name)
		}
	}
	d.fail("run -config e.yaml -set model.init_from=a -set model.hidden=6", 2, "6×5", "6×6")
}
