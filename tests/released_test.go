package tests

import (
	"os"
	"strings"
	"testing"

	// The tests build the command themselves. Without this import, go test would repeat a cached pass after it changed.
	_ "github.com/harmonium/harmonium/experiments/cli"
)

// released returns the lines of a fixture of what earlier releases accepted. A release adds lines, and none is ever changed.
func released(t *testing.T, name string) (lines []string) {
	text, err := os.ReadFile("testdata/released/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, line := range released(t, "commands.txt") {
		if o := d.finish(d.command(line)); o.status != 0 {
			t.Errorf("harmonium %s: exit status %d\n%s", line, o.status, o.stderr)
		}
	}
	d.fail("run -misspelt -help", 2, "misspelt")
}

// Every config names a file that does not exist, which is looked for only once all its keys have been accepted.
func TestReleasedKeysAndPartsRemain(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	accepted := func(config string) (ok bool, message string) {
		d.write("c.yaml", config)
		o := d.finish(d.command("check -config c.yaml"))
		return o.status == 2 && strings.Contains(o.stderr, "absent."), o.stderr
	}
	for _, config := range released(t, "configs.txt") {
		if ok, message := accepted(config); !ok {
			t.Errorf("%s\n%s", config, message)
		}
	}
	for _, slip := range []string{
		"model: {misspelt: 1}", "model: {type: misspelt}", "model: {penalties: [{type: l1, misspelt: 1}]}",
		"train: {misspelt: 1}", "train: {solver: {type: cd, visible: misspelt}}", "evaluate: [misspelt]",
	} {
		if ok, _ := accepted("{data: {views: [{name: x, train: absent.csv}]}, " + slip + "}"); ok {
			t.Errorf("%s counts as accepted, so this test would not notice a key that has gone", slip)
		}
	}
}

// A Go literal with a weight of 0 is refused as a slip. A config's must stay a way to switch a penalty off.
func TestAPenaltyMayHaveAWeightOfZero(t *testing.T) {
	d := newDesk(t)
	d.writeViews(40)
	d.write("c.yaml", twoViewExperiment)
	for out, model := range map[string]string{
		"harmonium":  "model.penalties.0.weight=0",
		"dictionary": "model={type: sparse-coding, hidden: 3, penalties: [{type: l2, weight: 0}]}",
	} {
		d.succeed("run -config c.yaml -set train.epochs=1 -out "+out, "-set", model)
		d.succeed("encode -view left=left.csv -view right=right.csv -force -o f.npy -model " + out)
	}
}
