package tests

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/testenv"
)

// Each trial is run to its scores, on few rows and for few steps.
func TestEveryTrialRuns(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), "configs", "trials", "*.yaml"))
	if len(paths) == 0 {
		t.Fatal("there are no trials")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			contents, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			d, config := newDesk(t), string(contents)
			if set := regexp.MustCompile(`harmonium fetch ([\w/-]+)`).FindStringSubmatch(config); set != nil {
				d.env = append(d.env, "HARMONIUM_DATA="+testenv.Data(t, set[1]))
			}
			for _, change := range [][2]string{
				{`(?ms)^(variants|sweep):.*`, ""},
				{`, limit: \d+`, ""},
				{`(train|validation|test): \{(path: (ocr-letters|polyphonic|density)/)`, "$1: {limit: 130, $2"},
				{`epochs: \d+`, "epochs: 2"},
				{`styles: \d+`, "styles: 3"},
			} {
				config = regexp.MustCompile(change[0]).ReplaceAllString(config, change[1])
			}
			d.write("trial.yaml", config)
			line := "run -quiet -threads 1 -config trial.yaml -out trial -set output.report=false"
			if !strings.Contains(config, "type: stack") {
				line += " -set train.epochs=2"
			}
			if strings.Contains(config, "loglik") { // It is the first evaluator of each.
				line += " -set evaluate.0.steps=10 -set evaluate.0.chains=2 -set evaluate.0.rounds=1"
			}
			d.succeed(line)
			first := regexp.MustCompile(`(?s)evaluate:[\s\[{-]*(?:type: )?([\w-]+)`).FindStringSubmatch(config)[1]
			if metrics := fmt.Sprint(d.result("trial").Metrics); !strings.Contains(metrics, first) {
				t.Errorf("%s gave no metric: %s", first, metrics)
			}
		})
	}
}

// In these sequences a row is the one before it, turned by one place, so only the first of each is in doubt.
func TestSequencesFromFilesToSamples(t *testing.T) {
	d, rows := newDesk(t), "piece,a,b,c\n"
	for piece := range 30 {
		for step := range 5 {
			rows += fmt.Sprintf("p%d,%s\n", piece, []string{"1,0,0", "0,1,0", "0,0,1"}[(piece+step)%3])
		}
	}
	d.write("x.csv", rows)
	d.write("lags.yaml", `data:
  views: [{name: past, lags: {of: x, steps: [1]}}, {name: x, unit: categorical, train: {path: x.csv, sequence: piece}}]
  split: {test: 0.2}
model: {type: efh, hidden: 3}
train: {epochs: 150, batch: 40, solver: exact, optimizer: {type: adam, rate: 0.2}, monitor: {metric: loglik, patience: 0, every: 75}}
evaluate: [loglik, {type: predict, target: x}]
output: {report: false}
`)
	for name, sets := range map[string]string{"lags": "", "states": "-set data.views.past=null -set model.recurrent=true"} {
		d.succeed("run -config lags.yaml -out " + name + " " + sets)
		if got, best := d.result(name).Metrics["loglik.test"], -math.Log(3)/5; got < best-0.1 || got > best+0.1 {
			t.Errorf("%s: the likelihood is %g, and the true one %g", name, got, best)
		}
		d.mentions(d.succeed("score -force -o scores.csv -view x=x.csv -model "+name).stdout, "mean log-likelihood: -0.2", "for each row given")
		d.succeed("predict -force -o next.csv -view x=x.csv -target x -model " + name)
		d.succeed("sample -force -n 20 -length 4 -steps 10 -o drawn.csv -model " + name)
		drawn := strings.Fields(d.read("drawn.csv"))[1:]
		for i, row := range drawn {
			if turned := row[4:] + "," + row[:3]; i%4 < 3 && drawn[i+1] != turned {
				t.Errorf("%s: %s is followed by %s", name, row, drawn[i+1])
			}
		}
	}
	d.fail("encode -model lags -view past=x.csv -o f.csv", 2, "made from the earlier rows of x")
	d.fail("run -config lags.yaml -set data.views.x.train.sequence=null -set data.views.x.train.columns=1:", 2, "one sequence")
	d.fail("run -config lags.yaml -set data.hide.cells=0.1", 2, "past holds earlier rows of x", "fill")
}
