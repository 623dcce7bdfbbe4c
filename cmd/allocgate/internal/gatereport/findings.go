package gatereport

// One edit can move forty benchmarks, through several lines. So a report tells each
// line once, and puts together the lines that have one cause or move the same benchmarks.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

const (
	mostFindings = 10
	mostSites    = 5 // of one finding
)

// finding is some lines, and all the benchmarks that rose at them.
type finding struct {
	rows      []*gate.Row
	sites     []*site
	moreSites int
}

// site is a line as the first of its benchmarks shows it.
type site struct {
	allocsite.Site
	rows      []*gate.Row
	toldAbove bool // its causes
}

type place struct {
	file string
	line int
}

func (s *site) cause() place {
	if len(s.Causes) > 0 {
		return place{s.Causes[0].File, s.Causes[0].Line}
	}
	return place{s.File, s.Line}
}

func (r Report) findings() (shown []*finding, leftOut int) {
	var sites []*site
	byPlace := map[place]*site{}
	for _, row := range r.needingAttention() {
		for _, s := range row.Sites {
			at := place{s.File, s.Line}
			if byPlace[at] == nil {
				byPlace[at] = &site{Site: s}
				sites = append(sites, byPlace[at])
			}
			if !slices.Contains(byPlace[at].rows, row) {
				byPlace[at].rows = append(byPlace[at].rows, row)
			}
		}
	}
	slices.SortStableFunc(sites, func(a, b *site) int { return len(b.rows) - len(a.rows) })

	byCause := map[place]*finding{}
	for _, s := range sites {
		f := byCause[s.cause()]
		if i := slices.IndexFunc(shown, func(f *finding) bool { return slices.Equal(f.rows, s.rows) }); f == nil && i >= 0 {
			f = shown[i]
		} else if f == nil && len(shown) == mostFindings {
			leftOut++
			continue
		} else if f == nil {
			f = new(finding)
			shown = append(shown, f)
		}
		byCause[s.cause()] = f
		f.add(s)
	}
	return shown, leftOut
}

// add leaves out the causes that the finding has told already.
func (f *finding) add(s *site) {
	for _, row := range s.rows {
		if !slices.Contains(f.rows, row) {
			f.rows = append(f.rows, row)
		}
	}
	if len(f.sites) == mostSites {
		f.moreSites++
		return
	}
	hadCauses := len(s.Causes) > 0
	s.Causes = slices.DeleteFunc(slices.Clone(s.Causes), func(c allocsite.Cause) bool {
		return slices.ContainsFunc(f.sites, func(told *site) bool { return slices.Contains(told.Causes, c) })
	})
	s.toldAbove = hadCauses && len(s.Causes) == 0
	f.sites = append(f.sites, s)
}

// isTotal says that the amounts are all that the lines allocate. A log has no base to profile.
func (s *site) isTotal() bool { return s.rows[0].Resolution == 0 }

func (s *site) allocates() bool { return s.PerOp.Allocs != 0 || s.PerOp.Bytes != 0 }

func (s *site) amount() string {
	switch {
	case s.InFunction == 0:
		return s.allocations()
	case s.allocates():
		return s.allocations() + ", " + s.instructions()
	}
	return s.instructions()
}

func (s *site) allocations() string {
	format := signed
	if s.isTotal() {
		format = number
	}
	amount := fmt.Sprintf("%s allocs/op, %s B/op", format(rounded(s.PerOp.Allocs)), format(rounded(s.PerOp.Bytes)))
	switch {
	case s.Larger:
		return "a larger allocation, " + format(rounded(s.PerOp.Bytes)) + " B/op"
	case s.AtLeast:
		return "at least " + amount
	}
	return amount
}

func shortFunction(name string) string {
	pkg, function, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ".")
	if path, _, found := strings.Cut(name, "/"+pkg+"."); found {
		pkg = gate.ShortPackage(path + "/" + pkg)
	}
	return pkg + "." + function
}
