package options

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// setScalar parses text as f's type. YAML's own typing is not used: it reads 010 as 8 and accepts .nan.
func (f Field) setScalar(text string) error {
	v := f.Value
	switch {
	case v.Type() == DurationType:
		return setDuration(v, text)
	case v.Kind() == reflect.String:
		return f.setString(text)
	case v.Kind() == reflect.Bool:
		return setBool(v, text)
	}
	x, err := parseNumber(text)
	if err != nil {
		return err
	}
	if err := f.checkNumber(x, text); err != nil {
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

func (f Field) setString(text string) error {
	if text == "" {
		return errors.New("the text is empty; give a value, or remove the key")
	}
	f.Value.SetString(text)
	return f.checkText(text)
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
