package options

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/internal/catalog"
	"github.com/harmonium/harmonium/internal/fault"
)

// Bound is one of the tags that limit a number.
type Bound struct {
	Tag, Words, Sign, Schema string
	holds                    func(x, limit float64) bool
}

// Bounds lists those tags.
var Bounds = []Bound{
	{"min", "at least", "≥", "minimum", func(x, limit float64) bool { return x >= limit }},
	{"above", "above", ">", "exclusiveMinimum", func(x, limit float64) bool { return x > limit }},
	{"max", "at most", "≤", "maximum", func(x, limit float64) bool { return x <= limit }},
	{"below", "below", "<", "exclusiveMaximum", func(x, limit float64) bool { return x < limit }},
}

// checkNumber refuses a number that f cannot have. text is how the user wrote it.
func (f Field) checkNumber(x float64, text string) error {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Errorf("%s is not a finite number", text)
	}
	for _, b := range Bounds {
		if limit, err := strconv.ParseFloat(f.Tag.Get(b.Tag), 64); err == nil && !b.holds(x, limit) {
			return fmt.Errorf("%s is out of range; it must be %s %s", text, b.Words, f.Tag.Get(b.Tag))
		}
	}
	return nil
}

// Choices returns the strings that f allows, or none if it allows any.
func (f Field) Choices() []string {
	return strings.FieldsFunc(f.Tag.Get("choices"), func(r rune) bool { return r == ',' })
}

func (f Field) checkText(text string) error {
	if choices := f.Choices(); len(choices) > 0 && !slices.Contains(choices, text) {
		return fmt.Errorf("%q is not allowed; %s", text, Suggest(text, choices, "choose one of"))
	}
	return nil
}

// Suggest names the likeliest of known, or else lists them all after lead.
func Suggest(word string, known []string, lead string) string {
	if near := fault.Nearest(strings.ToLower(word), known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(known) == 0 {
		return "there are no options here"
	}
	return lead + " " + strings.Join(known, ", ")
}

// Unset reports whether f holds a value that no config could give it, and which can thus only mean "not given":
// empty text, a nil pointer, no Choice, or a zero that its own bounds refuse.
func (f Field) Unset() bool {
	switch v := f.Value; {
	case !v.IsZero():
		return false
	case v.CanInt() || v.CanUint() || v.CanFloat():
		return f.checkNumber(0, "0") != nil
	case v.Kind() == reflect.Struct:
		_, isChoice := catalog.Of(v.Type())
		return isChoice
	default:
		return v.Kind() == reflect.String || v.Kind() == reflect.Pointer
	}
}

// Check is Field.Validate for a part, or a pointer to one. Within the module, use it in place of registry.Validate
// where the error may be placed in a config: its key is kept apart from its message.
func Check(part any) error {
	if part == nil {
		return nil
	}
	addressable := reflect.New(reflect.TypeOf(part)).Elem()
	addressable.Set(reflect.ValueOf(part))
	return Field{Value: addressable}.Validate()
}

// Validate holds a value that Go code has set to the rules that a config's would meet. Unset options pass, unless
// they are required. The error is blamed on the option's key under f.
func (f Field) Validate() error {
	switch v := f.Value; {
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		if v.IsNil() {
			return nil
		}
		return f.With(v.Elem()).Validate()
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			if err := f.With(v.Index(i)).Validate(); err != nil {
				return fault.At(strconv.Itoa(i), err)
			}
		}
	case v.Kind() == reflect.Struct:
		return f.Options().validate()
	case v.Kind() == reflect.String:
		return f.checkText(v.String())
	case v.CanInt() || v.CanUint() || v.CanFloat():
		x := v.Convert(reflect.TypeFor[float64]()).Float()
		return f.checkNumber(x, strconv.FormatFloat(x, 'g', -1, 64))
	}
	return nil
}

func (s Set) validate() error {
	if c := s.Choice; c.Valid() && c.Name() != "" && c.part().IsNil() {
		return fault.Inputf("the %s %q has a name but no part; take both from its table's Default", c.Table.Name, c.Name())
	}
	for _, f := range s.Fields {
		var err error
		switch {
		case f.Ignored:
		case !f.Unset():
			err = f.Validate()
		case f.Is("required"):
			err = fmt.Errorf("it must be given (%s)", f.Tag.Get("help"))
		}
		if err != nil {
			return fault.At(f.Key, err)
		}
	}
	return s.validateOwners()
}

// validateOwners calls the Validate method of each struct that has one, up to the first error.
func (s Set) validateOwners() error {
	for _, owner := range s.owners {
		if !owner.CanInterface() {
			continue
		}
		if v, ok := owner.Addr().Interface().(interface{ Validate() error }); ok {
			if err := v.Validate(); err != nil {
				return fault.At("", err)
			}
		}
	}
	return nil
}
