// Package cause names the changed lines behind an allocation whose own line did not
// change. It is a help to the reader, and decides nothing.
package cause

import (
	"regexp"
	"slices"
	"sync"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
)

const (
	mostCauses = 3
	mostCalls  = 6 // how far an escape is followed from callee to callee
)

// Finder explains allocations in one source tree.
type Finder struct {
	root    string
	changes []Change
	added   map[place]Change
	escapes func() escapeIndex
	sources map[string]*sourceFile
}

type escapeIndex struct {
	byLine     map[place][]Escape
	byFunction map[string][]Escape // of parameters
}

// NewFinder calls escapes at most once, and only if it needs them.
func NewFinder(root string, changes []Change, escapes func() []Escape) *Finder {
	f := &Finder{root: root, changes: changes, added: map[place]Change{}, sources: map[string]*sourceFile{}}
	for _, c := range changes {
		if !c.Removed {
			f.added[place{c.File, c.Line}] = c
		}
	}
	f.escapes = sync.OnceValue(func() escapeIndex {
		index := escapeIndex{map[place][]Escape{}, map[string][]Escape{}}
		for _, e := range escapes() {
			if !e.parameter {
				index.byLine[e.at] = append(index.byLine[e.at], e)
				continue
			}
			for _, name := range f.around(e.at).names {
				index.byFunction[name] = append(index.byFunction[name], e)
			}
		}
		return index
	})
	return f
}

// Behind takes an allocation's stack, innermost line first. It returns the most
// direct kind of cause that there is, or nothing if the allocating line changed.
func (f *Finder) Behind(stack []allocsite.Position) []allocsite.Cause {
	return f.first(stack, f.onEscapePath, f.onStack, f.usedByStack)
}

// BehindWork is Behind for a line that runs more instructions.
func (f *Finder) BehindWork(stack []allocsite.Position) []allocsite.Cause {
	return f.first(stack, f.onStack, f.usedByStack)
}

func (f *Finder) first(stack []allocsite.Position, finders ...func([]place) []allocsite.Cause) []allocsite.Cause {
	var places []place
	for _, p := range stack {
		places = append(places, place{p.File, p.Line})
	}
	if len(places) == 0 || len(f.changes) == 0 || f.added[places[0]] != (Change{}) {
		return nil
	}
	for _, find := range finders {
		if causes := find(places); causes != nil {
			// Lines that were removed together have one position.
			causes = slices.CompactFunc(causes, func(a, b allocsite.Cause) bool { return a.File == b.File && a.Line == b.Line })
			return causes[:min(len(causes), mostCauses)]
		}
	}
	return nil
}

func (c Change) because(why string) allocsite.Cause {
	if c.Removed {
		why = "removed; " + why
	}
	return allocsite.Cause{File: c.File, Line: c.Line, Source: c.Source, Why: why}
}

var called = regexp.MustCompile(`([\pL\pN_]+)(\[[^()]*\])?\(`)

// onEscapePath follows a value through the functions that it is passed to. The
// compiler reports inlined code at its call, so the path may start one frame out.
func (f *Finder) onEscapePath(stack []place) (causes []allocsite.Cause) {
	index := f.escapes()
	next := index.byLine[stack[0]]
	if next == nil && len(stack) > 1 {
		next = index.byLine[stack[1]]
	}
	followed := map[string]bool{}
	for range mostCalls {
		var steps []flow
		for _, e := range next {
			steps = append(steps, e.path...)
		}
		next = nil
		for _, step := range steps {
			change, changed := f.added[step.at]
			cause := change.because("it makes the value escape to the heap")
			if changed && !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
			for _, call := range called.FindAllStringSubmatch(step.code+" "+f.text(step.at), -1) {
				if !followed[call[1]] {
					followed[call[1]], next = true, append(next, index.byFunction[call[1]]...)
				}
			}
		}
	}
	return causes
}

// onStack puts first the changed calls on the stack, and then the other changes to
// the functions on it.
func (f *Finder) onStack(stack []place) (causes []allocsite.Cause) {
	const why = "it is in a function on the stack"
	for _, at := range stack {
		if change, changed := f.added[at]; changed && !slices.Contains(causes, change.because(why)) {
			causes = append(causes, change.because(why))
		}
	}
	for _, at := range stack {
		function := f.around(at)
		for _, c := range f.changes {
			inFunction := c.File == at.file && function.first <= c.Line && c.Line <= function.last
			if inFunction && !slices.Contains(causes, c.because(why)) {
				causes = append(causes, c.because(why))
			}
		}
	}
	return causes
}

// usedByStack finds a changed constant, type or helper, by its name alone.
func (f *Finder) usedByStack(stack []place) (causes []allocsite.Cause) {
	for _, c := range f.changes {
		for _, name := range f.around(place{c.File, c.Line}).names {
			if slices.ContainsFunc(stack, func(at place) bool { return f.around(at).mentions[name] }) {
				causes = append(causes, c.because("it is in "+name+", which the stack uses"))
				break
			}
		}
	}
	return causes
}
