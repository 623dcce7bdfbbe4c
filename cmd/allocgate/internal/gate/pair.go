package gate

import (
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
)

// cutSuffix splits off a trailing -N.
func cutSuffix(name string) (bare, suffix string) {
	rest := strings.TrimRight(name, "0123456789")
	if rest == name || !strings.HasSuffix(rest, "-") {
		return name, ""
	}
	return rest[:len(rest)-1], name[len(rest)-1:]
}

// pair matches benchmarks by package and name.
//
// go test appends -GOMAXPROCS unless that is 1, so wait-100 may or may not have a
// suffix. A suffix is dropped only if every name in the package has the same one,
// which keeps distinct benchmarks distinct, and only if that pairs more of them.
func pair(baseline, current *benchlog.Log) []*Row {
	// A baseline from one machine may judge another, unless a log holds several.
	matrix := hasSeveralPlatforms(baseline) || hasSeveralPlatforms(current)
	olds, news := byPackage(baseline, matrix), byPackage(current, matrix)
	oneLacksHeader := (baseline.Benchmarks[0].Package == "") != (current.Benchmarks[0].Package == "")
	if len(olds) == 1 && len(news) == 1 && oneLacksHeader {
		olds = map[group][]*benchlog.Benchmark{{pkg: current.Benchmarks[0].Package}: baseline.Benchmarks}
	}
	oldOnOne, newOnOne := ranOnOneProcessor(baseline), ranOnOneProcessor(current)

	partner := partners{}
	for pkg, before := range olds {
		var best partners
		for _, oldSuffix := range droppable(before, oldOnOne) {
			for _, newSuffix := range droppable(news[pkg], newOnOne) {
				if len(best) == len(before) {
					break
				}
				if m := match(before, news[pkg], oldSuffix, newSuffix); len(m) > len(best) {
					best = m
				}
			}
		}
		for old, b := range best {
			partner[old], partner[b] = b, old
		}
	}

	var rows []*Row
	for _, old := range baseline.Benchmarks {
		rows = append(rows, &Row{Old: old, New: partner[old]})
	}
	for _, b := range current.Benchmarks {
		if partner[b] == nil {
			rows = append(rows, &Row{New: b})
		}
	}
	oldSuffixes, newSuffixes := suffixes(olds, oldOnOne), suffixes(news, newOnOne)
	for _, row := range rows {
		if matrix {
			row.Platform = row.Benchmark().Platform
		}
		key := group{row.Platform, row.Benchmark().Package}
		if row.suffix = newSuffixes[key]; row.New == nil {
			row.suffix = oldSuffixes[key]
		}
	}
	return rows
}

// suffixes returns the -GOMAXPROCS of each package, where it can be told.
func suffixes(packages map[group][]*benchlog.Benchmark, onOneProcessor bool) map[group]string {
	found := map[group]string{}
	for key, benchmarks := range packages {
		found[key] = slices.Max(droppable(benchmarks, onOneProcessor))
	}
	return found
}

func hasSeveralPlatforms(log *benchlog.Log) bool {
	return slices.ContainsFunc(log.Benchmarks, func(b *benchlog.Benchmark) bool {
		return b.Platform != log.Benchmarks[0].Platform
	})
}

type group struct{ platform, pkg string }

func byPackage(log *benchlog.Log, andPlatform bool) map[group][]*benchlog.Benchmark {
	packages := map[group][]*benchlog.Benchmark{}
	for _, b := range log.Benchmarks {
		key := group{pkg: b.Package}
		if andPlatform {
			key.platform = b.Platform
		}
		packages[key] = append(packages[key], b)
	}
	return packages
}

func ranOnOneProcessor(log *benchlog.Log) bool {
	return slices.ContainsFunc(log.Benchmarks, func(b *benchlog.Benchmark) bool {
		_, suffix := cutSuffix(b.Name)
		return suffix == ""
	})
}

// droppable returns the suffixes that may be GOMAXPROCS: none, and perhaps one.
func droppable(benchmarks []*benchlog.Benchmark, onOneProcessor bool) []string {
	common, topLevel := "", false
	for i, b := range benchmarks {
		_, suffix := cutSuffix(b.Name)
		if suffix == "" || i > 0 && suffix != common {
			return []string{""}
		}
		// A function's own name cannot hold a hyphen.
		common, topLevel = suffix, topLevel || !strings.Contains(b.Name, "/")
	}
	if common == "" || onOneProcessor && !topLevel {
		return []string{""}
	}
	return []string{"", common}
}

type partners map[*benchlog.Benchmark]*benchlog.Benchmark

func match(olds, news []*benchlog.Benchmark, oldSuffix, newSuffix string) partners {
	byName := make(map[string]*benchlog.Benchmark, len(news))
	for _, b := range news {
		byName[strings.TrimSuffix(b.Name, newSuffix)] = b
	}
	matched := partners{}
	for _, old := range olds {
		if b := byName[strings.TrimSuffix(old.Name, oldSuffix)]; b != nil {
			matched[old] = b
		}
	}
	return matched
}
