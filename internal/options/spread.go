package options

import (
	"reflect"
	"slices"
)

// A kind of model keeps all its options in one struct, but a config writes them in several places: under model, under
// train, and beside each view. A Choice with the flag spread does that. Each option of its part goes to the sibling
// that its section tag names, or stays under the Choice's own key if it has no such tag. An option that is a map from
// names to structs goes to a list, each of whose entries gets the options that the map holds under its name.
//
// The options of the parts that were not chosen are spread too, as Ignored ones. A study can thus vary the type and
// keep the other keys, and the reference and the schema see them all.
const spreadFlag = "spread"

// nameKey is the option by which an entry of a list is known.
const nameKey = "name"

// HasGuests reports whether spread options go in or under f.
func (f Field) HasGuests() bool { return len(f.guests) > 0 }

// spreading returns the Field of the Choice that spreads its options over s.
func (s Set) spreading() (Field, bool) {
	i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Is(spreadFlag) })
	if i < 0 {
		return Field{}, false
	}
	return s.Fields[i], true
}

// WithoutOwnSpread returns s without the options that a Choice among its own fields spreads.
func (s Set) WithoutOwnSpread() Set {
	if _, ok := s.spreading(); ok {
		s.Fields = slices.DeleteFunc(slices.Clone(s.Fields), func(f Field) bool { return f.Users != nil })
		for i := range s.Fields {
			s.Fields[i].guests = nil
		}
	}
	return s
}

// spread returns the options that a Choice among s's fields spreads, those of the chosen part first.
func (s *Set) spread() (guests []Field) {
	host, ok := s.spreading()
	if !ok {
		return nil
	}
	chosen := host.OwnOptions().Choice
	s.owners = append(chosen.options().owners, s.owners...)
	parts := []Choice{chosen}
	for _, name := range chosen.Table.Names() {
		parts = append(parts, Chosen(chosen.Table, name).OwnOptions().Choice)
	}
	for i, part := range parts {
		for _, f := range part.options().Fields {
			if f.Ignored = i > 0; f.section == nil {
				f.section = []string{host.Key}
			}
			at := slices.IndexFunc(guests, func(known Field) bool { return known.Tag == f.Tag && slices.Equal(known.section, f.section) })
			if at < 0 {
				at, guests = len(guests), append(guests, f)
			}
			if i > 0 {
				guests[at].Users = append(guests[at].Users, part.Name())
			}
		}
	}
	return guests
}

// receive adds the guests that have arrived to s's fields, and passes the others on towards their sections.
func (s *Set) receive(guests []Field) {
	var arrived []Field
	for _, guest := range guests {
		switch {
		case len(guest.section) > 0:
			s.forward(guest)
		case guest.Value.Kind() == reflect.Map:
			arrived = append(arrived, s.entryOf(guest)...)
		default:
			arrived = append(arrived, guest)
		}
	}
	// A struct's first key, such as a view's name, reads best where it is, unless it is the only one.
	at := 0
	if len(s.Fields) > 1 {
		at = 1
	}
	s.Fields = slices.Insert(s.Fields, at, arrived...)
}

// forward passes a guest on to its section. It passes over a level that s lacks: a stack's layer has views, but no data.
func (s *Set) forward(guest Field) {
	for level, key := range guest.section {
		if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
			guest.section = guest.section[level+1:]
			s.Fields[i].guests = append(s.Fields[i].guests, guest)
			return
		}
	}
}

// entryOf returns the options that a map holds under s's name, adding an entry if it has none.
func (s *Set) entryOf(byName Field) []Field {
	name, ok := s.Find(nameKey)
	if !ok {
		return nil
	}
	entries := byName.Value
	entry := entries.MapIndex(name.Value)
	if !entry.IsValid() || entry.IsNil() {
		entry = Fresh(entries.Type().Elem().Elem()).Addr()
		if entries.IsNil() {
			entries.Set(reflect.MakeMap(entries.Type()))
		}
		if name.Value.Len() > 0 {
			entries.SetMapIndex(name.Value, entry)
		}
	}
	var inner Set
	inner.add(entry, Field{})
	for i := range inner.Fields {
		inner.Fields[i].Users, inner.Fields[i].Ignored = byName.Users, byName.Ignored
	}
	return inner.Fields
}
