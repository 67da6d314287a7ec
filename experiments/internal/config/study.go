package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
)

// MostRuns bounds a study, so that a slip in a range is caught before it fills a disk.
const MostRuns = 100_000

// Study holds the keys that make a config a study.
type Study struct {
	Variants  []Variant `option:"variants" help:"the settings to compare; each is run at every point of the sweep"`
	Sweep     []Axis    `option:"sweep" help:"keys and their values, crossed with each other; results are averaged over seed"`
	Tune      []Axis    `option:"tune" help:"keys whose values are chosen on the validation rows, for every variant"`
	Choose    *Choose   `option:"choose" help:"how the values of tune are tried, and the metric that decides between them"`
	Summary   *Summary  `option:"summary" help:"what the study's tables show"`
	Launcher  *Launcher `option:"launcher" help:"where the runs go; by default, this machine"`
	PathsFrom string    `option:"paths_from,path" help:"the folder that relative paths are first looked up in; by default the config's own"`
}

// Variant is one entry of variants.
type Variant struct {
	Name string   `option:"name,required" help:"its name in the tables"`
	Set  []string `option:"set" help:"key=value overrides, as for -set"`
	Tune []Axis   `option:"tune" help:"keys whose values are chosen on the validation rows, for this variant alone"`
}

// Axis is one entry of sweep or tune.
type Axis struct {
	Key    string          `option:"key,required" help:"a key, as for -set"`
	Values []options.Value `option:"values" help:"the values that it takes"`
	Range  []int           `option:"range" min:"0" help:"in place of values: the first and last of a run of whole numbers"`

	Uniform    []float64 `option:"uniform" help:"under tune, in place of values: the ends of an interval to draw from; whole numbers are drawn if the key takes those"`
	LogUniform []float64 `option:"log_uniform" above:"0" help:"the same, with the logarithm drawn uniformly, as suits a rate or a weight"`
}

// Choose says how the values of tune are judged.
type Choose struct {
	By      string   `option:"by,shorthand,required" help:"a metric such as knn.10 or validation.loglik, whose value on the validation rows decides"`
	Goal    string   `option:"goal" choices:"max,min" help:"whether more or less of it is better; by default max, or min for an error as docs/studies.md says"`
	Draws   int      `option:"draws" min:"1" max:"100000" help:"how many candidates to draw at random; by default 27 if a key has an interval, and otherwise every combination is tried"`
	Halving *Halving `option:"halving" help:"tries every candidate on a small budget, and only the best on the whole"`
}

// Halving says how successive halving spends its budget.
type Halving struct {
	Factor int     `option:"factor,shorthand" min:"2" max:"1000" help:"each round keeps one candidate in this many, and gives it this many times the budget"`
	Key    string  `option:"key" help:"the key that is the budget; the last round has the config's own value of it"`
	Least  float64 `option:"least" above:"0" help:"the smallest budget worth trying; a larger one means fewer rounds"`
}

// SetDefaults gives every option its default.
func (h *Halving) SetDefaults() { *h = Halving{Factor: 3, Key: "train.epochs"} }

// Summary shapes a study's tables.
type Summary struct {
	Baseline string   `option:"baseline" help:"the variant that the others are tested against; by default the first"`
	Metrics  []string `option:"metrics" help:"the columns of the short table; by default the evaluators' metrics"`
	Spread   string   `option:"spread" choices:"sd,se,interval" help:"what ± and the figures' whiskers stand for, over the seeds: the standard deviation, the standard error, or Student's 95% interval"`
	Names    []Name   `option:"names" help:"what to call things in the tables and figures; CSV files keep the config's own names"`
}

// SetDefaults gives every option its default.
func (s *Summary) SetDefaults() { *s = Summary{Spread: "sd"} }

// Name is one entry of summary.names.
type Name struct {
	Of string `option:"of,required" help:"a variant, a metric, a key that is swept or tuned, or a swept key=value"`
	As string `option:"as,required" help:"what it is called"`
}

// Validate checks what the tags cannot.
func (s *Summary) Validate() error {
	for i, name := range s.Names {
		if slices.ContainsFunc(s.Names[:i], func(earlier Name) bool { return earlier.Of == name.Of }) {
			return fault.Atf(fmt.Sprintf("names.%d.of", i), "%s is named twice; keep one entry", name.Of)
		}
	}
	return nil
}

// Launcher says where a study's runs go. A local launcher ignores the keys for Slurm.
type Launcher struct {
	Type        string        `option:"type,shorthand" choices:"local,slurm" help:"child processes on this machine, or a Slurm job array"`
	CPUs        int           `option:"cpus" min:"1" max:"4096" help:"threads for each run; by default 1 on Slurm, and an even share of -threads here"`
	Concurrency int           `option:"concurrency" min:"1" help:"the most runs at one time"`
	Queued      int           `option:"queued" min:"1" help:"Slurm: the most runs in the queue at one time, waiting or running; fewer if the cluster refuses that many"`
	Partition   string        `option:"partition" help:"Slurm: the partition"`
	Account     string        `option:"account" help:"Slurm: the account to charge"`
	Time        string        `option:"time" help:"Slurm: the time limit of one attempt, such as 2:00:00"`
	Memory      string        `option:"memory" help:"Slurm: the memory of each run, such as 4G"`
	Requeues    int           `option:"requeues" min:"0" help:"Slurm: how often a run that nears its time limit may save itself and queue again"`
	Options     []string      `option:"options" help:"Slurm: further arguments for sbatch, such as --qos=long"`
	Poll        time.Duration `option:"poll" help:"Slurm: the least time between looks at the queue; it grows twelvefold while nothing changes"`
}

// SetDefaults gives every option its default.
func (l *Launcher) SetDefaults() {
	*l = Launcher{Type: "local", Queued: 1000, Requeues: 10, Poll: 5 * time.Second}
}

// Validate checks what the tags cannot.
func (l *Launcher) Validate() error {
	if l.Poll < 100*time.Millisecond {
		return fault.Atf("poll", "give at least 100ms, to spare the scheduler")
	}
	if i := slices.IndexFunc(l.Options, func(o string) bool { return !strings.HasPrefix(o, "-") }); i >= 0 {
		return fault.Atf(fmt.Sprint("options.", i), "write each option and its value as one entry, such as --qos=long")
	}
	return nil
}

// Validate checks what the tags cannot.
func (a *Axis) Validate() error {
	ends := slices.Concat(a.Uniform, a.LogUniform)
	forms := slices.DeleteFunc([]int{len(a.Values), len(a.Range), len(a.Uniform), len(a.LogUniform)}, func(n int) bool { return n == 0 })
	switch {
	case strings.ContainsAny(a.Key, "= "):
		return fault.Atf("key", "%q is not a key; write one such as model.hidden", a.Key)
	case len(forms) != 1:
		return fault.Inputf("give either values, such as [1, 2, 3], or a range, such as [1, 3], or under tune either uniform or log_uniform, such as [1e-4, 0.1]")
	case a.Drawn() && (len(ends) != 2 || ends[0] >= ends[1]):
		return fault.Inputf("give the interval as [low, high], with low below high")
	case len(a.Range) > 0 && (len(a.Range) != 2 || a.Range[1] < a.Range[0] || a.Range[1]-a.Range[0] >= MostRuns):
		return fault.Atf("range", "give [first, last], in that order and fewer than %d apart", MostRuns)
	}
	for i, value := range a.Values {
		if slices.Index(a.Values, value) < i {
			return fault.Atf(fmt.Sprint("values.", i), "%s is listed twice", value)
		}
	}
	return nil
}

// Drawn reports whether the axis is an interval to draw from.
func (a Axis) Drawn() bool { return len(a.Uniform)+len(a.LogUniform) > 0 }

// Texts returns the axis's values, or the ends of its interval, as they would follow key= in an override.
func (a Axis) Texts() (texts []string) {
	for _, end := range slices.Concat(a.Uniform, a.LogUniform) {
		texts = append(texts, strconv.FormatFloat(end, 'g', -1, 64))
	}
	for _, value := range a.Values {
		texts = append(texts, string(value))
	}
	for i := 0; len(a.Range) == 2 && i <= a.Range[1]-a.Range[0]; i++ {
		texts = append(texts, strconv.Itoa(a.Range[0]+i))
	}
	return texts
}

// Replaces reports whether one key=value, applied to this config after another, would leave nothing of it.
func (f *File) Replaces(later, earlier string) bool { return f.tree.Replaces(later, earlier) }

// StudyText returns the study as it was written, with its overrides applied and its paths anchored in
// dir. Defaults are not filled in, since they depend on each variant's model.
func (f *File) StudyText(dir string) ([]byte, error) {
	root := f.tree.Clone()
	root.Remove(root.Child("paths_from"))
	root.Children = append(root.Children, &options.Node{Kind: yaml.ScalarNode, Key: "paths_from", Text: dir, Style: yaml.DoubleQuotedStyle})
	return root.YAML(), nil
}
