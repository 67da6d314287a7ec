package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
)

// A measurement is one contender's result, in the form that peers.py prints. Ours are named after their variant,
// with which the names of the matching peers end.
type measurement struct {
	Name    string  `json:"peer"`
	Median  float64 `json:"median_seconds"`
	Best    float64 `json:"best_seconds"`
	Quality quality `json:"quality"`

	rounds []float64 // The median of each; Median is theirs.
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

func median(x []float64) float64 {
	x = slices.Sorted(slices.Values(x))
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}

func measured(variant string, seconds []float64, q quality) measurement {
	return measurement{Name: variant, Median: median(seconds), Best: slices.Min(seconds), Quality: q}
}

// addRound joins one round's measurements to the earlier ones of the same names.
func addRound(all, round []measurement) []measurement {
	for _, m := range round {
		i := slices.IndexFunc(all, func(known measurement) bool { return known.Name == m.Name })
		if i < 0 {
			i, all = len(all), append(all, m)
		}
		all[i].rounds = append(all[i].rounds, m.Median)
		if all[i].Median = median(all[i].rounds); m.Best < all[i].Best {
			all[i].Best, all[i].Quality = m.Best, m.Quality
		}
	}
	return all
}

// ratios returns a peer's time over ours in each round that both were in.
func ratios(peer, us measurement) []float64 {
	return floats.DivTo(make([]float64, len(peer.rounds)), peer.rounds, us.rounds[:len(peer.rounds)])
}

// closeRivals names the peers that might yet prove the fastest of those that the target is about.
func closeRivals(w workload, ours, theirs []measurement) (names []string) {
	const drift = 1.6 // The speed of a shared core changes by about so much.
	for _, us := range ours {
		rivals := slices.DeleteFunc(slices.Clone(theirs), func(peer measurement) bool { return !w.setsTarget(peer, us) })
		for _, peer := range rivals {
			if len(peer.rounds) == len(us.rounds) && !slices.ContainsFunc(rivals, func(other measurement) bool { return drift*other.Best < peer.Best }) {
				names = append(names, peer.Name)
			}
		}
	}
	return names
}

// setsTarget reports whether one of our variants is judged against a peer.
func (w workload) setsTarget(peer, us measurement) bool {
	return strings.HasSuffix(peer.Name, us.Name) && strings.Contains(peer.Name, w.against)
}

// A verdict sets one variant against the fastest of the peers that its target names, and that were in every round.
type verdict struct {
	variant, peer string
	threads       int
	ratios        []float64
	target        float64
	atLeast       bool // The peer gave up short of the quality, so the ratios are lower bounds.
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
			ratio := median(ratios(peer, us))
			fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.2f\t%v\n", peer.Name, 1e3*peer.Median, 1e3*peer.Best, ratio, peer.Quality)
			if w.setsTarget(peer, us) && len(peer.rounds) == len(us.rounds) && (v.peer == "" || ratio < median(v.ratios)) {
				v.peer, v.ratios, v.atLeast = peer.Name, ratios(peer, us), peer.Quality["reached"] == false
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
	fmt.Fprintln(table, "\nworkload\tthreads\tagainst\tratio\tleast\tmost\ttarget")
	for _, v := range verdicts {
		outcome := "met"
		if short := median(v.ratios) < v.target; short && v.atLeast {
			outcome = "undecided: the peer ran out of time; raise -patience"
		} else if short {
			outcome = "missed"
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%.2f\t%.2f\t%.2f\t%g %s\n", v.variant, v.threads, v.peer,
			median(v.ratios), slices.Min(v.ratios), slices.Max(v.ratios), v.target, outcome)
	}
	return table.Flush()
}
