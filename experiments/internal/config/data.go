package config

import (
	"errors"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/generate"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/registry"
)

// Data is the data section.
type Data struct {
	Generate   registry.Choice[generate.Generator] `option:"generate" help:"makes the data, in place of files"`
	Bundle     *data.Bundle                        `option:"bundle" help:"a .mat or .h5mu file, or the output of 10x Genomics, that holds every view"`
	Views      []View                              `option:"views" help:"the views; with generate or bundle, settings for the views that those supply"`
	Preprocess features.Chain                      `option:"preprocess" help:"the steps for each view that has no preprocess of its own"`
	Labels     data.Labels                         `option:"labels" help:"the rows' classes, used to split and to evaluate"`
	Covariates *data.Covariates                    `option:"covariates" help:"what else is known of the rows, such as age or batch; the report compares each unit with them, and no model sees them"`
	Split      data.SplitOptions                   `option:"split" help:"sets training rows apart, each class giving its share"`
	Hide       Hide                                `option:"hide" help:"makes some of the data missing or noisy, at random, in every split"`
}

// View is one entry of data.views.
type View struct {
	Name       string         `option:"name,required" help:"an identifier, by which formulas and -view know the view"`
	Train      *Source        `option:"train" help:"the training rows"`
	Validation *Source        `option:"validation" help:"the rows that decide when to stop and what to choose; a view that has none, where another has, is missing in them"`
	Test       *Source        `option:"test" help:"the test rows; a view that has none, where another has, is missing in them"`
	Unlabeled  *Source        `option:"unlabeled" help:"rows that the model learns from, in place of the training rows"`
	Shape      []int          `option:"shape" help:"if each row is an image: height, width and, for colour, 3" min:"1"`
	Preprocess features.Chain `option:"preprocess" help:"steps fitted on the rows that the model learns from, and saved with it"`

	Given bool          `option:"given" help:"a harmonium is conditioned on the view, and never samples or scores it"`
	Lags  *dataset.Lags `option:"lags" help:"makes this a given view of another's earlier rows, side by side, and 0 before the start of a sequence; it has no sources"`

	data.PictureOptions `option:",inline"`
	Clean               []string `option:"clean,path" help:"files or folders with the rows of train without their noise or gaps, in the same order, for the evaluator psnr"`
}

// Source is where some rows of a view come from.
type Source struct {
	data.Source `option:",inline"`
	Preprocess  features.Chain `option:"preprocess" help:"steps for this source alone, run before the view's; they may not need fitting"`
}

// File returns how s is read, or nil if s is.
func (s *Source) File() *data.Source {
	if s == nil {
		return nil
	}
	return &s.Source
}

// Steps returns s's own preprocessing, or nil if s is nil.
func (s *Source) Steps() features.Chain {
	if s == nil {
		return nil
	}
	return s.Preprocess
}

// Validate checks what the tags cannot.
func (v *View) Validate() error {
	if err := (models.View{Name: v.Name}).Validate(); err != nil {
		return fault.At("name", err)
	}
	if v.Shape != nil && len(v.Shape) != 2 && len(v.Shape) != 3 {
		return fault.Atf("shape", "give [height, width] or [height, width, channels]")
	}
	if v.Lags != nil && (v.hasSource() || v.Shape != nil || v.Preprocess != nil) {
		return fault.Atf("lags", "%s is made from %s, as that is preprocessed; remove its sources, shape and preprocess", v.Name, v.Lags.Of)
	}
	return nil
}

func (v *View) hasSource() bool {
	return v.Train != nil || v.Validation != nil || v.Test != nil || v.Unlabeled != nil
}

// Read returns the views that are read or generated, which are all but those of lags.
func (d *Data) Read() []View {
	return slices.DeleteFunc(slices.Clone(d.Views), func(v View) bool { return v.Lags != nil })
}

func (d *Data) validate() error {
	supplier := ""
	switch {
	case d.Generate.Name != "" && d.Bundle != nil:
		return errors.New("it has both generate and bundle; keep one")
	case d.Generate.Name != "" && d.Labels != (data.Labels{}):
		return fault.Atf("labels", "the generator supplies the labels; remove this key")
	case d.Generate.Name != "" && d.Covariates != nil:
		return fault.Atf("covariates", "covariates describe the rows of files, and these are generated; remove this key")
	case d.Generate.Name != "":
		supplier = "generate"
	case d.Bundle != nil:
		supplier = "bundle"
	case len(d.Views) == 0:
		return errors.New("there are no data; give views, generate or bundle, as in data: {generate: digits}")
	}
	for i, v := range d.Views {
		key := "views." + strconv.Itoa(i)
		switch {
		case slices.ContainsFunc(d.Views[:i], func(w View) bool { return w.Name == v.Name }):
			return fault.Atf(key+".name", "two views are named %s; rename one", v.Name)
		case v.Lags != nil && supplier == "" && !slices.ContainsFunc(d.Read(), func(w View) bool { return w.Name == v.Lags.Of }):
			return fault.Atf(key+".lags.of", "no view that is read from files is named %q; name one", v.Lags.Of)
		case v.Lags != nil:
		case supplier != "" && v.hasSource():
			return fault.Atf(key, "data.%s supplies this view's rows; remove its train, validation, test and unlabeled", supplier)
		case v.Validation != nil && d.Split.Validation > 0:
			return fault.Atf("split.validation", "the view %s has validation rows of its own; remove this key, or the views' validation sources", v.Name)
		case supplier == "" && v.Train == nil:
			return fault.Atf(key, "the view %s has no rows; add train: FILE", v.Name)
		case supplier == "generate" && !slices.Contains(d.generated(), v.Name):
			return fault.Atf(key+".name", "the generator %s makes no view %q; %s", d.Generate.Name, v.Name, options.Suggest(v.Name, d.generated(), "its views are"))
		}
	}
	return nil
}

// HasValidation reports whether there are validation rows, either from sources of their own or set apart.
func (d *Data) HasValidation() bool {
	return d.Split.Validation > 0 || slices.ContainsFunc(d.Views, func(v View) bool { return v.Validation != nil })
}

func (d *Data) generated() []string {
	var names []string
	for _, v := range d.Generate.Part.Views() {
		names = append(names, v.Name)
	}
	return names
}

// Complete gives Views one entry for each of names, in that order, and moves data.preprocess into them.
// Any views of lags come after those.
func (d *Data) Complete(names []string) {
	views := make([]View, len(names))
	for i, name := range names {
		views[i] = View{Name: name}
		if j := slices.IndexFunc(d.Views, func(v View) bool { return v.Name == name }); j >= 0 {
			views[i] = d.Views[j]
		}
		if views[i].Preprocess == nil {
			views[i].Preprocess = d.Preprocess
		}
	}
	for _, v := range d.Views {
		if v.Lags != nil {
			views = append(views, v)
		}
	}
	d.Views, d.Preprocess = views, nil
}

// Hide is data.hide.
type Hide struct {
	Views float64 `option:"views" help:"the share of the (row, view) pairs to hide; every row keeps at least one view" min:"0" below:"1"`
	Cells float64 `option:"cells" help:"the chance that each other cell is hidden" min:"0" below:"1"`
	Noise float64 `option:"noise" help:"the sd of Gaussian noise that is added to the rest, before preprocessing and without clipping" min:"0"`
}
