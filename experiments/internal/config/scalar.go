package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/harmonium/harmonium/internal/fault"
)

// setScalar parses text as v's type. YAML's own typing is not used: it reads 010 as 8 and accepts .nan.
func setScalar(v reflect.Value, text string, tag reflect.StructTag) error {
	switch {
	case v.Type() == durationType:
		return setDuration(v, text)
	case v.Kind() == reflect.String:
		return setString(v, text, tag)
	case v.Kind() == reflect.Bool:
		return setBool(v, text)
	}
	x, err := parseNumber(text)
	if err != nil {
		return err
	}
	if err := checkBounds(x, text, tag); err != nil {
		return err
	}
	if v.CanFloat() {
		v.SetFloat(x)
		return nil
	}
	if x != math.Trunc(x) {
		return fmt.Errorf("%s is not a whole number; write %.0f or %.0f", text, math.Floor(x), math.Ceil(x))
	}
	whole, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil && math.Abs(x) < 1<<53 { // such as 1e3
		whole, err = int64(x), nil
	}
	switch {
	case err == nil && v.CanInt() && !v.OverflowInt(whole):
		v.SetInt(whole)
	case err == nil && v.CanUint() && whole >= 0 && !v.OverflowUint(uint64(whole)):
		v.SetUint(uint64(whole))
	default:
		return fmt.Errorf("%s is out of range", text)
	}
	return nil
}

var decimal = regexp.MustCompile(`^[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

func parseNumber(text string) (float64, error) {
	if decimal.MatchString(text) {
		if x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil {
			return x, nil
		}
	}
	if decimal.MatchString(strings.Replace(text, ",", ".", 1)) && strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a number; use a point for decimals, and no separator for thousands", text)
	}
	return 0, fmt.Errorf("%q is not a finite number; write one such as 10, 0.05 or 1e-4", text)
}

var bounds = []struct {
	tag, words, sign, schema string
	holds                    func(x, bound float64) bool
}{
	{"min", "at least", "≥", "minimum", func(x, b float64) bool { return x >= b }},
	{"above", "above", ">", "exclusiveMinimum", func(x, b float64) bool { return x > b }},
	{"max", "at most", "≤", "maximum", func(x, b float64) bool { return x <= b }},
	{"below", "below", "<", "exclusiveMaximum", func(x, b float64) bool { return x < b }},
}

func checkBounds(x float64, text string, tag reflect.StructTag) error {
	for _, b := range bounds {
		if bound, err := strconv.ParseFloat(tag.Get(b.tag), 64); err == nil && !b.holds(x, bound) {
			return fmt.Errorf("%s is out of range; it must be %s %s", text, b.words, tag.Get(b.tag))
		}
	}
	return nil
}

func setString(v reflect.Value, text string, tag reflect.StructTag) error {
	if text == "" {
		return errors.New("the text is empty; give a value, or remove the key")
	}
	if choices := choicesOf(tag); len(choices) > 0 && !slices.Contains(choices, text) {
		return fmt.Errorf("%q is not allowed; %s", text, suggest(text, choices, "choose one of"))
	}
	v.SetString(text)
	return nil
}

func choicesOf(tag reflect.StructTag) []string {
	return strings.FieldsFunc(tag.Get("choices"), func(r rune) bool { return r == ',' })
}

func setBool(v reflect.Value, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		v.SetBool(true)
	case "false", "no", "off":
		v.SetBool(false)
	default:
		return fmt.Errorf("%q is neither true nor false", text)
	}
	return nil
}

func setDuration(v reflect.Value, text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return fmt.Errorf("%q is not a length of time; write one with its unit, such as 30s, 5m or 1h30m", text)
	}
	v.SetInt(int64(d))
	return nil
}

// suggest names the likeliest of known, or else lists them all after lead.
func suggest(word string, known []string, lead string) string {
	if near := fault.Nearest(strings.ToLower(word), known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(known) == 0 {
		return "there are no options here"
	}
	return lead + " " + strings.Join(known, ", ")
}
