// Package data reads researchers' files into a splits.Set, and splits it.
//
// Loading has three stages: every file is measured, the rows and columns are given their places, and
// only then are the numbers read, each view into one matrix of the run's precision. The sub-packages
// read one family of formats each, and meet this one in package sheet.
package data

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/table"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models/dataset"
)

// View names the sources of one view. With a Bundle, it has only a name and perhaps a shape.
type View struct {
	Name string
	// Train is needed. A view that lacks Validation or Test, where another has it, is missing in those rows.
	Train, Validation, Test, Unlabeled *Source
	Shape                              []int // if each row is an image: height, width and perhaps channels
	Pictures                           PictureOptions

	// OwnSteps says that a source is preprocessed otherwise than Train, and so may have another scale on purpose.
	OwnSteps struct{ Validation, Test, Unlabeled bool }
	// Saved is how a saved model's training file was read, if Train holds new rows for that model.
	Saved *Reading
}

// sources lists v's sources in the order of splits.Names, with nil for those that it lacks.
func (v View) sources() []*Source { return []*Source{v.Train, v.Validation, v.Test, v.Unlabeled} }

// Request is the data section of a config. Errors are blamed on keys under it, such as views.0.train.
type Request struct {
	Views      []View
	Labels     Labels
	Covariates *Covariates
	Bundle     *Bundle
	Env        Env
}

// loader holds what one Load has opened.
type loader struct {
	env      Env
	names    []string           // of the views
	view     string             // the one that is being opened
	pictures PictureOptions     // that view's
	bundled  map[*Source]string // the key in the config that a source was spelt out from

	train, validation, test, unlabeled group

	categories []int // the columns of the first file of covariates that are said to hold categories

	files    []*os.File
	unhashed []located
	digests  digests
	warned   map[string]bool
}

// groups lists the inputs of each split, in the order of splits.Names.
func (l *loader) groups() []*group { return []*group{&l.train, &l.validation, &l.test, &l.unlabeled} }

// heldOut lists the groups that are scored and not learned from.
func (l *loader) heldOut() []*group { return []*group{&l.validation, &l.test} }

// Load reads every source of r, and lines up their rows.
func Load(r Request) (_ *splits.Set, err error) {
	defer memory.Recover(&err)
	l := &loader{env: r.Env, digests: digests{}, warned: map[string]bool{}}
	for k, g := range l.groups() {
		g.name = splits.Names[k]
	}
	defer func() {
		for _, f := range l.files {
			f.Close()
		}
	}()
	r, err = l.spellOut(r)
	if err != nil {
		return nil, err
	}
	open := l.openViews
	if r.Bundle != nil {
		open = l.openBundle
	}
	// The labels and covariates come first, since a view leaves out the columns that they are read from.
	if err := l.openLabels(r.Labels); err != nil {
		return nil, err
	}
	if err := l.openCovariates(r.Covariates); err != nil {
		return nil, err
	}
	if err := open(r); err != nil {
		return nil, err
	}
	if err := l.checkLabelSources(r.Labels); err != nil {
		return nil, err
	}
	return l.read()
}

// Read reads one source as a view. ids is nil unless the source has an id.
func Read(src *Source, env Env) (block splits.Block, ids []string, err error) {
	set, err := Load(Request{Views: []View{{Train: src}}, Env: env})
	if err != nil {
		return block, nil, err
	}
	return set.Train.Views[0], set.Train.IDs, nil
}

func (l *loader) openViews(r Request) error {
	if len(r.Views) == 0 {
		return fault.Inputf("there are no views; give views or bundle")
	}
	for i, v := range r.Views {
		l.view, l.pictures = v.Name, v.Pictures
		if (v.Unlabeled == nil) != (r.Views[0].Unlabeled == nil) {
			return fault.Atf(fmt.Sprint("views.", i), "only some views have an unlabeled source; give one to each")
		}
		if err := l.openView(fmt.Sprint("views.", i), v); err != nil {
			return err
		}
	}
	return nil
}

// openView measures a view's sources. The training file comes first, and the others follow how it is read.
func (l *loader) openView(key string, v View) error {
	var reading *Reading
	if v.Saved != nil {
		reading = new(*v.Saved)
		reading.file, reading.saved = "the training file of "+v.Name, true
	}
	l.pictures.OnePicture = l.pictures.OnePicture && v.Shape == nil
	var inputs []*input
	var groups []*group
	ownSteps := []bool{false, v.OwnSteps.Validation, v.OwnSteps.Test, v.OwnSteps.Unlabeled}
	for k, src := range v.sources() {
		if src == nil {
			continue
		}
		g := l.groups()[k]
		in, err := l.openSource(key+"."+g.name, src, reading)
		if err != nil {
			return err
		}
		reading, in.ownSteps = in.reading, ownSteps[k]
		inputs, groups = append(inputs, in), append(groups, g)
		// The next source needs the training file's columns. Those of SVMlight files depend on all of them.
		if in.training && !in.hasSVMlight() {
			if err := in.settleColumns(v.Shape, g.annotations()); err != nil {
				return err
			}
		}
	}
	if err := frameSVMlight(v, inputs); err != nil {
		return err
	}
	for k, in := range inputs {
		if !in.training || in.hasSVMlight() {
			if err := in.settleColumns(v.Shape, groups[k].annotations()); err != nil {
				return err
			}
		}
		groups[k].views = append(groups[k].views, in)
	}
	l.names = append(l.names, v.Name)
	return nil
}

// openSource measures one source of a view. With no reading yet, it is the training source, and starts one.
func (l *loader) openSource(key string, src *Source, reading *Reading) (*input, error) {
	if reading == nil {
		in, err := l.open(key, src, asView, nil)
		if err == nil {
			in.reading, in.training = readingOf(in), true
		}
		return in, err
	}
	in, err := l.openLike(key, src, reading)
	if err == nil {
		reading.inherit(in)
	}
	return in, err
}

func (l *loader) checkLabelSources(labels Labels) error {
	for _, g := range l.heldOut() {
		switch {
		case labels.Train == nil && g.labels != nil:
			return fault.Atf("labels", "there are %s labels but no training labels; add train", g.name)
		case labels.Train != nil && g.labels == nil && g.views != nil:
			return fault.Atf("labels", "the views have %s rows, which need labels too; add %[1]s", g.name)
		case g.views == nil && len(g.annotations()) > 0:
			return fault.Atf(g.annotations()[0].key, "no view has %s rows; give the views a %[1]s source, or remove this", g.name)
		}
	}
	return nil
}

func (l *loader) openLabels(labels Labels) (err error) {
	for k, src := range labels.sources() {
		g := l.groups()[k]
		if g.labels, err = l.openLabelSource("labels."+g.name, src); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) openLabelSource(key string, src *Source) (*input, error) {
	in, err := l.open(key, src, asLabels, nil)
	if in == nil || err != nil {
		return nil, err
	}
	for _, p := range in.parts {
		if err := p.readLabels(src); err != nil {
			return nil, in.blame(p, err)
		}
	}
	return in, nil
}

// arrange lines up and filters the rows of every split.
func (l *loader) arrange() (err error) {
	var trainedOn []string // the classes that the training rows are held to, which the held-out rows then take
	for _, g := range l.groups() {
		if g.views == nil {
			continue
		}
		if err := g.align(l.env); err != nil {
			return err
		}
		if in := g.labeller(); in != nil {
			g.classes = in.placeLabels(g.rows)
		}
		switch g {
		case &l.train:
			trainedOn, err = g.filter(nil)
		case &l.unlabeled:
			_, err = g.filter(nil)
		default:
			_, err = g.filter(trainedOn)
		}
		if err != nil {
			return err
		}
	}
	l.unlabeled.classes = nil
	return l.settleLabels()
}

func (g *group) labeller() *input { return cmp.Or(g.labels, g.carrier()) }

// settleLabels checks the labels that were asked for. Those that a view merely carries are kept only if they are usable,
// and have no gaps.
func (l *loader) settleLabels() error {
	asked := l.train.labels != nil
	usable := asked || len(distinct(l.train.classes)) > 1
	for _, g := range append([]*group{&l.train}, l.heldOut()...) {
		if g.views == nil || !usable {
			continue
		}
		if usable = g.classes != nil && (asked || !slices.Contains(g.classes, "")); !usable {
			break
		}
		err := l.checkLabels(g, g.labeller())
		if usable = err == nil; !usable && asked {
			return err
		}
	}
	if !usable {
		for _, g := range l.groups() {
			g.classes = nil
		}
	}
	return nil
}

func (l *loader) read() (set *splits.Set, err error) {
	if err := l.arrange(); err != nil {
		// A row of units keeps the rows from lining up, and its own error says what to do about it.
		for _, g := range l.groups() {
			for _, in := range g.views {
				if cause := in.blame(in.parts[0], in.parts[0].checkFirstRow()); errors.Is(cause, table.ErrNotData) {
					return nil, cause
				}
			}
		}
		return nil, err
	}
	set = &splits.Set{Names: l.names, Hashes: map[string]string{}}
	if l.train.classes != nil {
		set.Classes, set.LabelName = l.listClasses(), l.train.labeller().labelName()
	}
	for k, slot := range set.Slots() {
		if *slot, err = l.readGroup(l.groups()[k], set); err != nil {
			return nil, err
		}
	}
	if err := l.readCovariates(set); err != nil {
		return nil, err
	}
	l.warnOfRepeatedValidation(set)
	for _, in := range l.train.views {
		record, err := json.Marshal(in.reading)
		if err != nil {
			return nil, err
		}
		set.Readings = append(set.Readings, record)
	}
	for _, file := range l.unhashed {
		if set.Hashes[file.name], err = l.digests.of(file.path); err != nil {
			return nil, fault.Inputf("%s: %w", file.name, err)
		}
	}
	return set, nil
}

// readGroup reads one split of set, which already has its classes and, if g is another split, its training rows.
func (l *loader) readGroup(g *group, set *splits.Set) (*splits.Split, error) {
	if g.views == nil {
		return nil, nil
	}
	sequences, err := g.sequences()
	if err != nil {
		return nil, err
	}
	if len(sequences) > 0 {
		l.env.logf("the %s rows are in %s", g.name, count(sequences[g.rows-1]+1, "sequence"))
	}
	split := &splits.Split{IDs: slices.Clip(g.ids), Sequences: sequences}
	for view, trained := range l.train.views {
		// All of a view's sources share one Reading.
		k := slices.IndexFunc(g.views, func(in *input) bool { return in.reading == trained.reading })
		if k < 0 {
			l.env.logf("the view %s has no %s source, so it is missing in those rows", l.names[view], g.name)
			split.Views = append(split.Views, set.Train.Views[view].Missing(g.rows))
			continue
		}
		block, err := l.fill(g.views[k], g.rows)
		if err != nil {
			return nil, err
		}
		if g.views[k].src.Mask != "" {
			if err := l.applyMask(g.views[k], block); err != nil {
				return nil, err
			}
		}
		if g == &l.train {
			l.warnOfLeak(g, trained, block.Matrix)
		}
		if split.Files == nil {
			split.Files = g.views[k].pictureNames(g.rows)
		}
		split.Views = append(split.Views, block)
	}
	if g.classes != nil {
		l.reportLabels(g, g.labeller())
		index := indexOf(set.Classes)
		index[""] = dataset.NoLabel
		split.Labels = make([]int, g.rows)
		for row, class := range g.classes {
			split.Labels[row] = index[class]
		}
	}
	return split, nil
}
