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
)

// View names the sources of one view. With a Bundle, it has only a name and perhaps a shape.
type View struct {
	Name                   string
	Train, Test, Unlabeled *Source
	Shape                  []int // if each row is an image: height, width and perhaps channels

	// OwnSteps says that Test or Unlabeled is preprocessed otherwise than Train, and so may have another scale on purpose.
	OwnSteps struct{ Test, Unlabeled bool }
	// Saved is how a saved model's training file was read, if Train holds new rows for that model.
	Saved *Reading
}

// Request is the data section of a config. Errors are blamed on keys under it, such as views.0.train.
type Request struct {
	Views  []View
	Labels Labels
	Bundle *Bundle
	Env    Env
}

// loader holds what one Load has opened.
type loader struct {
	env                    Env
	names                  []string           // of the views
	view                   string             // the one that is being opened
	bundled                map[*Source]string // the key in the config that a source was spelt out from
	train, test, unlabeled group

	files    []*os.File
	unhashed []located
	digests  digests
	warned   map[string]bool
}

// Load reads every source of r, and lines up their rows.
func Load(r Request) (*splits.Set, error) {
	l := &loader{env: r.Env, digests: digests{}, warned: map[string]bool{}}
	defer func() {
		for _, f := range l.files {
			f.Close()
		}
	}()
	r, err := l.spellOut(r)
	if err != nil {
		return nil, err
	}
	open := l.openViews
	if r.Bundle != nil {
		open = l.openBundle
	}
	// The labels come first, since a view leaves out the columns that they are read from.
	if err := l.openLabels(r.Labels); err != nil {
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
		l.view = v.Name
		for _, s := range []struct {
			name       string
			src, first *Source
		}{{"train", v.Train, new(Source)}, {"test", v.Test, r.Views[0].Test}, {"unlabeled", v.Unlabeled, r.Views[0].Unlabeled}} {
			if (s.src == nil) != (s.first == nil) {
				return fault.Atf(fmt.Sprint("views.", i), "only some views have a %s source; give one to each", s.name)
			}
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
	var inputs []*input
	var groups []*group
	for _, s := range []struct {
		name     string
		src      *Source
		group    *group
		ownSteps bool
	}{{"train", v.Train, &l.train, false}, {"test", v.Test, &l.test, v.OwnSteps.Test}, {"unlabeled", v.Unlabeled, &l.unlabeled, v.OwnSteps.Unlabeled}} {
		if s.src == nil {
			continue
		}
		in, err := l.openSource(key+"."+s.name, s.src, reading)
		if err != nil {
			return err
		}
		reading, in.ownSteps = in.reading, s.ownSteps
		inputs, groups = append(inputs, in), append(groups, s.group)
		// The next source needs the training file's columns. Those of SVMlight files depend on all of them.
		if in.training && !in.hasSVMlight() {
			if err := in.settleColumns(v.Shape, s.group.labels); err != nil {
				return err
			}
		}
	}
	if err := frameSVMlight(v, inputs); err != nil {
		return err
	}
	for k, in := range inputs {
		if !in.training || in.hasSVMlight() {
			if err := in.settleColumns(v.Shape, groups[k].labels); err != nil {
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
	switch {
	case labels.Train == nil && labels.Test != nil:
		return fault.Atf("labels", "there are test labels but no training labels; add train")
	case labels.Train == nil:
		return nil
	case labels.Test == nil && l.test.views != nil:
		return fault.Atf("labels", "the views have test rows, which need labels too; add test")
	case labels.Test != nil && l.test.views == nil:
		return fault.Atf("labels.test", "no view has test rows; give each a test source, or remove this")
	}
	return nil
}

func (l *loader) openLabels(labels Labels) (err error) {
	if l.train.labels, err = l.openLabelSource("labels.train", labels.Train); err != nil {
		return err
	}
	l.test.labels, err = l.openLabelSource("labels.test", labels.Test)
	return err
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
	var classes []string
	for _, g := range []*group{&l.unlabeled, &l.train, &l.test} {
		if g.views == nil {
			continue
		}
		if err := g.align(l.env); err != nil {
			return err
		}
		if in := g.labeller(); in != nil {
			g.classes = in.placeLabels(g.rows)
		}
		if g != &l.test {
			classes = nil // only the test rows take the training rows' classes
		}
		if classes, err = g.filter(classes); err != nil {
			return err
		}
	}
	l.unlabeled.classes = nil
	return l.settleLabels()
}

func (g *group) labeller() *input { return cmp.Or(g.labels, g.carrier()) }

// settleLabels checks the labels that were asked for. Those that a view merely carries are kept only if they are usable.
func (l *loader) settleLabels() error {
	asked := l.train.labels != nil
	usable := asked || len(distinct(l.train.classes)) > 1
	for _, g := range []*group{&l.train, &l.test} {
		if g.views == nil || !usable {
			continue
		}
		if usable = g.classes != nil; !usable {
			break
		}
		err := g.checkLabels(g.labeller())
		if usable = err == nil; !usable && asked {
			return err
		}
	}
	if !usable {
		l.train.classes, l.test.classes = nil, nil
	}
	return nil
}

func (l *loader) read() (set *splits.Set, err error) {
	if err := l.arrange(); err != nil {
		// A row of units keeps the rows from lining up, and its own error says what to do about it.
		for _, in := range slices.Concat(l.train.views, l.test.views, l.unlabeled.views) {
			if cause := in.blame(in.parts[0], in.parts[0].checkFirstRow()); errors.Is(cause, table.ErrNotData) {
				return nil, cause
			}
		}
		return nil, err
	}
	set = &splits.Set{Names: l.names, Hashes: map[string]string{}}
	if l.train.classes != nil {
		set.Classes = listClasses(l.train.classes, l.test.classes, l.train.labeller().parts[0].Classes, l.env)
	}
	for _, s := range []struct {
		group *group
		split **splits.Split
	}{{&l.train, &set.Train}, {&l.test, &set.Test}, {&l.unlabeled, &set.Unlabeled}} {
		if *s.split, err = l.readGroup(s.group, set.Classes); err != nil {
			return nil, err
		}
	}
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

func (l *loader) readGroup(g *group, classes []string) (*splits.Split, error) {
	if g.views == nil {
		return nil, nil
	}
	split := &splits.Split{IDs: slices.Clip(g.ids)}
	for _, in := range g.views {
		block, err := l.fill(in, g.rows)
		if err != nil {
			return nil, err
		}
		if g == &l.train {
			l.warnOfLeak(g, in, block.Matrix)
		}
		split.Views = append(split.Views, block)
	}
	if g.classes != nil {
		l.reportLabels(g, g.labeller())
		index := indexOf(classes)
		split.Labels = make([]int, g.rows)
		for row, class := range g.classes {
			split.Labels[row] = index[class]
		}
	}
	return split, nil
}
