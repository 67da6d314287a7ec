// Package names orders the names of rows, columns and views, and matches one list of them to another.
package names

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Absent is the index of a name that has no partner.
const Absent = -1

// Match returns the index in have of each name in want. have may hold further names.
//
// Equal names are paired first, and then those that Loose spells alike. A name that comes twice is
// paired only if it always has the same positions in both lists. If a name is left without a partner, its
// index is Absent, and the error completes a sentence about have: `it lacks "age"`.
func Match(want, have []string) (order []int, err error) {
	order = slices.Repeat([]int{Absent}, len(want))
	taken := make([]bool, len(have))
	displaced := map[string]bool{}
	for i := range max(len(want), len(have)) {
		if i < min(len(want), len(have)) && want[i] == have[i] {
			continue
		}
		for _, list := range [][]string{want, have} {
			if i < len(list) {
				displaced[list[i]] = true
			}
		}
	}
	for i, name := range want {
		if !displaced[name] {
			order[i], taken[i] = i, true
		}
	}
	for _, spell := range []func(string) string{func(name string) string { return name }, Loose} {
		wanted := soleIndices(want, spell, func(i int) bool { return order[i] == Absent })
		offered := soleIndices(have, spell, func(j int) bool { return !taken[j] })
		for name, i := range wanted {
			if j, found := offered[name]; found && i != Absent && j != Absent {
				order[i], taken[j] = j, true
			}
		}
	}
	i := slices.Index(order, Absent)
	switch {
	case i < 0:
		return order, nil
	case slices.Contains(have, want[i]):
		return order, fmt.Errorf("it cannot be matched by name, since %q comes more than once", want[i])
	}
	if j := slices.Index(taken, false); j >= 0 {
		return order, fmt.Errorf("it lacks %q, and has %q", want[i], have[j])
	}
	return order, fmt.Errorf("it lacks %q", want[i])
}

// soleIndices maps the spelling of each free name to its index, or to Absent if several share it.
func soleIndices(list []string, spell func(string) string, free func(i int) bool) map[string]int {
	indices := map[string]int{}
	for i, name := range list {
		if !free(i) {
			continue
		}
		name = spell(name)
		if _, repeated := indices[name]; repeated {
			i = Absent
		}
		indices[name] = i
	}
	return indices
}

// Moved returns the first name that Match paired with one at another position, or Absent.
// If there is none, nothing in the names speaks against pairing the lists by position.
func Moved(order []int) int {
	for i, j := range order {
		if j != Absent && j != i {
			return i
		}
	}
	return Absent
}

var floatingWhole = regexp.MustCompile(`^\d+(\.0+|(\.\d+)?e\+\d+)$`)

// Loose returns what is left of a name when the changes that spreadsheets, R and pandas make on the way
// are disregarded: letter case, leading zeros, punctuation (HLA-A, HLA.A), R's X before a digit, and a
// whole number in floating point (12.0, 1e+05). A plus sign is kept, since CD4+ is not CD4-.
func Loose(name string) string {
	name = strings.ToLower(name)
	if leadingDigits(name) > 0 && floatingWhole.MatchString(name) {
		x, _ := strconv.ParseFloat(name, 64) // An overflow gives +Inf, which is as good a spelling as any.
		name = strconv.FormatFloat(x, 'f', -1, 64)
	}
	if rest, prefixed := strings.CutPrefix(name, "x"); prefixed && leadingDigits(rest) > 0 {
		name = rest
	}
	words := strings.FieldsFunc(name, func(r rune) bool {
		return r != '+' && !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	})
	for i, word := range words {
		for len(word) > 1 && word[0] == '0' && leadingDigits(word) > 1 {
			word = word[1:]
		}
		words[i] = word
	}
	return strings.Join(words, ".")
}
