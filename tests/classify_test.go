package tests

import (
	"encoding/csv"
	"fmt"
	"image"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// records reads a CSV file, with its header.
func (d desk) records(name string) [][]string {
	d.Helper()
	records, err := csv.NewReader(strings.NewReader(d.read(name))).ReadAll()
	if err != nil {
		d.Fatal(err)
	}
	return records
}

// The labels are wrong or absent for some rows, so that the classifiers disagree and none is always right.
func TestKeptClassifiersRepeatTheirRunsPredictions(t *testing.T) {
	const both = " -view left=left.csv -view right=right.csv"
	d := newDesk(t)
	d.writeViews(60)
	labels := "kind\n"
	for i := range 60 {
		labels += []string{"cat", "dog", "cat", "dog", "eel", "eel", "NA"}[i%7] + "\n"
	}
	d.write("labels.csv", labels)
	d.write("e.yaml", twoViews+`  split: {test: 0.4, validation: 0.1}
model: {type: sparse-coding, hidden: 8, beta: 0.5}
train: {epochs: 2}
output: {report: false}
evaluate:
  - {name: raw, type: gda, features: [raw]}
  - {type: knn, k: [1, 5]}
  - {name: joined, type: svm, features: [raw, model, {type: pca, components: 2}]}
  - {name: rbf, type: svm, kernel: gaussian, labels: [20, 9], draws: 2}
  - {name: cubic, type: svm, kernel: polynomial, degree: 3}
  - {name: fisher, type: svm, kernel: fisher}
  - {name: cosine, type: svm, kernel: fisher-cosine}
`)
	d.succeed("run -config e.yaml -out run")
	d.succeed("run -config e.yaml -out energy", "-set", "model={type: efh, hidden: 4, label_view: kind}", "-set", "evaluate=[free-energy]")
	for using, run := range map[string]string{
		"raw": "run", "knn.1": "run", "knn.5": "run", "joined": "run", "rbf": "run", "cubic": "run", "fisher": "run", "cosine": "run", "free-energy": "energy",
	} {
		d.succeed("classify -force -o new.csv -model " + run + " -using " + using + both)
		fresh, right, labelled := d.records("new.csv"), 0.0, 0.0
		if want := []string{"label", "score.cat", "score.dog", "score.eel"}; !slices.Equal(fresh[0], want) {
			t.Fatalf("%s: the header is %q", using, fresh[0])
		}
		predictions := d.records(run + "/tables/" + using + ".predictions.csv")[1:]
		for _, p := range predictions {
			row, _ := strconv.Atoi(p[0])
			truth, label, again := p[2], p[3], fresh[row+1]
			score, _ := strconv.ParseFloat(p[4], 64)
			if again[0] != label || truth != strings.Replace(strings.Fields(labels)[row+1], "NA", "", 1) {
				t.Errorf("%s: the run has %q, and classify %q", using, p, again)
			}
			for j, text := range again[1:] {
				if other, _ := strconv.ParseFloat(text, 64); other > score+1e-6 || fresh[0][j+1] == "score."+label && other < score-1e-6 {
					t.Errorf("%s: the run has %q, and classify %q", using, p, again)
				}
			}
			if labelled += float64(min(len(truth), 1)); truth == label {
				right++
			}
		}
		if accuracy, ok := d.result(run).Metrics[using]; len(predictions) != 24 || ok && accuracy != right/labelled {
			t.Errorf("%s: %v of %v predictions are right, in %d rows, and the metric is %v", using, right, labelled, len(predictions), accuracy)
		}
	}
	d.mentions(d.succeed("classify -model run/model.npz -o first.npz"+both).stdout, "by knn.1,")
	d.mentions(d.succeed("classify -model run -using rbf -o rbf.csv"+both).stdout, "from 20 labelled rows")
	d.fail("classify -model run -using svm -o x.csv"+both, 2, `"svm"`, "raw, knn.1, knn.5, joined")
	d.fail("classify -model run -o x.npy"+both, 2, ".csv or .npz")
	d.write("model.npz", d.read("run/model.npz"))
	d.fail("classify -model model.npz -o x.csv"+both, 2, "no classifiers.npz")
	d.write("classifiers.npz", d.read("energy/classifiers.npz"))
	d.fail("classify -model model.npz -o x.csv"+both, 2, "another model")
}

func TestAFolderOfPicturesIsLabelledByName(t *testing.T) {
	d := newDesk(t)
	stripes := func(name string, side, period int, upright bool) {
		im := image.NewGray(image.Rect(0, 0, side, side))
		for i := range im.Pix {
			if im.Pix[i] = uint8(i / side % period * 50); upright {
				im.Pix[i] = uint8(i % side % period * 50)
			}
		}
		if err := os.MkdirAll(d.path(name[:strings.LastIndex(name, "/")]), 0o777); err != nil {
			t.Fatal(err)
		}
		d.writeImage(name, im)
	}
	for i := range 8 {
		stripes(fmt.Sprintf("all/%s/%d.png", []string{"lying", "upright"}[i%2], i), 10+i, 3+i/4, i%2 == 1)
	}
	stripes("new/a.png", 21, 4, true)
	stripes("new/b.png", 9, 3, false)
	d.write("e.yaml", `data: {views: [{name: image, train: all}], split: {test: 0.25}}
model: {type: sparse-coding, hidden: 8, patches: {size: 4, stride: 1, count: 200}}
train: {epochs: 2}
evaluate: [svm]
output: {report: false}
`)
	d.succeed("run -config e.yaml -out run")
	d.succeed("classify -model run -view image=new -o new.csv")
	d.mentions(d.read("new.csv"), "id,label,score.lying,score.upright\n", "\na.png,upright,", "\nb.png,lying,")
	d.mentions(d.read("run/tables/svm.predictions.csv"), ".png,lying,lying,", ",upright/")
}
