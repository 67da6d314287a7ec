package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// A measurement is one contender's result, in the form that peers.py prints. Ours are named after their variant,
// with which the names of the matching peers end.
type measurement struct {
	Name    string  `json:"peer"`
	Median  float64 `json:"median_seconds"`
	Best    float64 `json:"best_seconds"`
	Quality quality `json:"quality"`
}

type quality map[string]any

func (q quality) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(q)) {
		if x, ok := q[name].(float64); ok {
			parts = append(parts, fmt.Sprintf("%s=%.6g", name, x))
		} else {
			parts = append(parts, fmt.Sprintf("%s=%v", name, q[name]))
		}
	}
	return strings.Join(parts, " ")
}

func measured(variant string, seconds []float64, q quality) measurement {
	slices.Sort(seconds)
	n := len(seconds)
	if n == 0 {
		return measurement{}
	}
	return measurement{variant, (seconds[(n-1)/2] + seconds[n/2]) / 2, seconds[0], q}
}

// A verdict sets one variant against the fastest of the peers that its target names.
type verdict struct {
	variant, peer string
	threads       int
	ratio, target float64
}

// compare prints a table for each variant.
func compare(out io.Writer, w workload, threads int, ours, theirs []measurement) []verdict {
	var verdicts []verdict
	for _, us := range ours {
		v := verdict{variant: w.name + us.Name, threads: threads, target: w.target}
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "\n%s, threads: %d\tmedian ms\tbest ms\tratio\tquality\n", v.variant, threads)
		fmt.Fprintf(table, "harmonium\t%.3f\t%.3f\t\t%v\n", 1e3*us.Median, 1e3*us.Best, us.Quality)
		for _, peer := range theirs {
			if !strings.HasSuffix(peer.Name, us.Name) {
				continue
			}
			ratio := peer.Median / us.Median
			fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.2f\t%v\n", peer.Name, 1e3*peer.Median, 1e3*peer.Best, ratio, peer.Quality)
			if strings.Contains(peer.Name, w.against) && (v.peer == "" || ratio < v.ratio) {
				v.peer, v.ratio = peer.Name, ratio
			}
		}
		table.Flush()
		if v.peer != "" {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

func summarise(out io.Writer, verdicts []verdict) error {
	if len(verdicts) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nworkload\tthreads\tagainst\tratio\ttarget")
	for _, v := range verdicts {
		outcome := "met"
		if v.ratio < v.target {
			outcome = "missed"
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%.2f\t%g %s\n", v.variant, v.threads, v.peer, v.ratio, v.target, outcome)
	}
	return table.Flush()
}
