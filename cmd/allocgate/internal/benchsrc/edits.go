package benchsrc

import (
	"maps"
	"slices"
	"strings"
)

// Benchmarks returns the names of the benchmark functions.
func (s *Suite) Benchmarks() (names []string) {
	for _, d := range s.decls {
		if d.kind == benchmark {
			names = append(names, d.names[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// reach returns the declarations of these names, and all that they use.
func (s *Suite) reach(names ...string) (reached []*declaration) {
	seen := map[*declaration]bool{}
	var visit func(name, fromFile string)
	visit = func(name, fromFile string) {
		for _, d := range s.byName[name] {
			if seen[d] || d.kind == imported && fromFile != "" && d.file != fromFile {
				continue
			}
			seen[d], reached = true, append(reached, d)
			for mentioned := range d.mentions {
				visit(mentioned, d.file)
			}
		}
	}
	for _, name := range names {
		visit(name, "")
	}
	return reached
}

// Edited reports whether a benchmark function differs between two suites, in itself
// or in any test code that it depends on.
func Edited(old, current *Suite, name string) bool {
	code := func(s *Suite) (all []string) {
		for _, d := range s.reach(name, "init", "TestMain") {
			all = append(all, d.code)
		}
		slices.Sort(all)
		return slices.Compact(all) // Several files may have one import.
	}
	return !slices.Equal(code(old), code(current))
}

// Renames returns the old name of each benchmark function that was renamed: one is
// gone, and a new one calls all that it called.
func Renames(old, current *Suite) (oldNames map[string]string) {
	only := func(s, other *Suite) []string {
		return slices.DeleteFunc(s.Benchmarks(), func(name string) bool { return other.byName[name] != nil })
	}
	unnamed := func(s *Suite, name string) string { return strings.Replace(s.byName[name][0].code, name, "", 1) }
	sameCode := func(from, to string) bool { return unnamed(old, from) == unnamed(current, to) }
	sameCalls := func(from, to string) bool {
		before, after := old.outsideCalls(from), current.outsideCalls(to)
		return len(before) > 0 && !slices.ContainsFunc(before, func(name string) bool { return !slices.Contains(after, name) })
	}
	oldNames = map[string]string{}
	gone := only(old, current)
	for _, alike := range []func(from, to string) bool{sameCode, sameCalls} {
		for _, to := range only(current, old) {
			if i := slices.IndexFunc(gone, func(from string) bool { return alike(from, to) }); i >= 0 && oldNames[to] == "" {
				oldNames[to] = gone[i]
				gone = slices.Delete(gone, i, i+1)
			}
		}
	}
	return oldNames
}

// outsideCalls returns what a benchmark and its helpers call outside the test files.
func (s *Suite) outsideCalls(name string) (calls []string) {
	for _, d := range s.reach(name) {
		calls = slices.AppendSeq(calls, maps.Keys(d.calls))
	}
	return slices.DeleteFunc(calls, func(name string) bool { return s.byName[name] != nil })
}
