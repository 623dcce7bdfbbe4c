package benchrun

// The gate judges a change to the code, so both sides must run the same benchmark.
// Where a benchmark was added or edited, it takes the first of these that builds and runs:
//
//	on the base's code           on the working tree's code
//	the working tree's version   the working tree's version
//	the base's version           the base's version
//	the base's version           the working tree's version
//
// A new benchmark that does not run on the base is of new code, and is only listed.

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchsrc"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// matcher finds what to compare in one package. It builds a program with the other
// side's tests only when a benchmark needs it.
type matcher struct {
	*pair
	tests    both[*benchsrc.Suite]
	borrowed both[func() *program]
	renamed  map[string]string // the old names of functions
	edited   map[string]bool   // functions
	err      error
}

func (p *pair) match(ctx context.Context) error {
	if err := p.surveyOwn(ctx); err != nil {
		return err
	}
	m := &matcher{pair: p, edited: map[string]bool{}}
	for i, pkg := range p.packages {
		if m.tests[i] = benchsrc.Read("", nil); pkg != nil {
			m.tests[i] = benchsrc.Read(pkg.Dir, slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles))
		}
		m.borrowed[i] = sync.OnceValue(func() *program { return m.borrow(ctx, i) })
	}
	m.renamed = benchsrc.Renames(m.tests[base], m.tests[head])
	for _, name := range m.tests[head].Benchmarks() {
		m.edited[name] = benchsrc.Edited(m.tests[base], m.tests[head], name)
	}

	gone := p.onlyIn(p.own[base], p.own[head])
	formerly := m.pairRenamed(gone, p.onlyIn(p.own[head], p.own[base]))
	for _, current := range leavesOf(p.own[head]) {
		old := cmp.Or(p.find(p.own[base], current), formerly[current])
		if b := m.choose(old, current); b.Old != nil {
			gone = slices.DeleteFunc(gone, func(l *leaf) bool { return l == old })
		}
	}
	for _, old := range gone {
		p.add(old).runOn(old, nil)
	}
	p.noteGaps()
	return cmp.Or(m.err, context.Cause(ctx))
}

// surveyOwn runs the sides in turn, since a benchmark may need a port to itself.
func (p *pair) surveyOwn(ctx context.Context) error {
	var built both[error]
	_ = onBothSides(func(i int) error {
		if p.own[i] != nil {
			built[i] = p.own[i].build(ctx)
		}
		return nil
	})
	if p.own[head] != nil {
		if built[head] != nil {
			return built[head]
		}
		if err := p.own[head].survey(ctx, p.Options); err != nil {
			return err
		}
	}
	if p.own[base] != nil {
		if built[base] != nil {
			p.own[base].broken[""] = built[base]
		}
		p.own[base].surveyWhatWorks(ctx, p.Options)
	}
	return nil
}

// choose adds the working tree's benchmark, given the base's own version of it or nil.
func (m *matcher) choose(old, current *leaf) *benchmark {
	b := m.add(current)
	b.own = current
	b.runOn(nil, current)
	edited := func(ran gate.Version, versions both[*leaf]) {
		b.Edit = &gate.Edit{Ran: ran}
		if nameOf(old.id) != b.Name {
			b.OldName = nameOf(old.id)
		}
		if versions[base] != nil {
			m.edits = append(m.edits, edit{b, versions})
		}
	}
	if !m.edited[functionOf(current.id)] {
		b.runOn(old, current)
		if old == nil && m.own[base] != nil && m.own[base].failureOf(current.id) != nil {
			b.runOn(m.find(m.borrowed[base](), current), current) // Another test may be all that is broken.
		}
	} else if lent := m.find(m.borrowed[base](), current); lent != nil {
		if b.runOn(lent, current); old != nil {
			edited(gate.WorkingTreeVersion, both[*leaf]{old, lent})
		}
	} else if old != nil {
		if kept := m.find(m.borrowed[head](), old); kept != nil {
			b.runOn(old, kept)
			edited(gate.BaseVersion, both[*leaf]{kept, current})
		} else {
			b.runOn(old, current)
			edited(gate.OwnVersions, both[*leaf]{})
		}
	}
	if b.Old == nil {
		b.BaseFails = m.whyBaseFails(current)
	}
	return b
}

// whyBaseFails returns "" for a benchmark that the base merely lacks.
func (m *matcher) whyBaseFails(current *leaf) string {
	function := functionOf(current.id)
	switch own := m.own[base]; {
	case m.unlisted != nil:
		return m.unlisted.Error()
	case own != nil && own.failureOf(current.id) != nil && slices.Contains(m.tests[base].Benchmarks(), function):
		return own.failureOf(current.id).Error()
	}
	return ""
}

// borrow returns one side's code with the other side's tests, or nil.
func (m *matcher) borrow(ctx context.Context, side int) *program {
	host := m.packages[side]
	if side == base && host == nil {
		host = m.baseWithoutBenchmarks()
	}
	if host == nil || host.key() == host.ImportPath { // It is a dependency's package.
		return nil
	}
	try := func() *program {
		p := host.newProgram()
		if err := p.buildWith(ctx, m.tests[1-side]); err != nil {
			p.broken[""] = err
		} else if _, err := p.goListDeps(ctx, p.overlay, p.ImportPath); err != nil {
			m.err, p.broken[""] = err, err
		}
		p.surveyWhatWorks(ctx, m.Options)
		return p
	}
	p := try()
	lacks := func(l *leaf) bool { return m.edited[functionOf(l.id)] && m.find(p, l) == nil }
	if side == base && slices.ContainsFunc(m.own[head].leaves, lacks) && m.lendNewTestData() {
		return try()
	}
	return p
}

// baseWithoutBenchmarks returns the base's package if it has none yet, or an empty
// directory if the package is new. A package of benchmarks alone can measure old code.
func (m *matcher) baseWithoutBenchmarks() *testPackage {
	current, b := m.packages[head], m.baseListing.builder
	relative, inside := under(current.tree.Root, current.Dir)
	if b == nil || !inside || m.unlisted != nil {
		return nil
	}
	l := &listed{ImportPath: current.ImportPath, Dir: filepath.Join(b.tree.Root, relative)}
	if i := slices.IndexFunc(m.baseListing.all, func(other *listed) bool { return other.Dir == l.Dir }); i >= 0 {
		l = m.baseListing.all[i]
	}
	if os.MkdirAll(l.Dir, 0o755) != nil {
		return nil
	}
	return &testPackage{builder: b, listed: l}
}

// lendNewTestData gives the base the files that were added under testdata, since a new
// benchmark may come with its input. A file that the base has stays as it is there.
func (m *matcher) lendNewTestData() (lent bool) {
	for _, file := range m.added {
		text, err := os.ReadFile(filepath.Join(m.sides[head].checkout, file))
		path := filepath.Join(m.sides[base].tree.Root, file)
		if err == nil && isTestData(file) && !exists(path) {
			lent = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)) == nil || lent
		}
	}
	return lent
}

func leavesOf(p *program) []*leaf {
	if p == nil {
		return nil
	}
	return p.leaves
}

// find returns the same benchmark in another program, or nil.
func (p *pair) find(in *program, like *leaf) *leaf {
	for _, l := range leavesOf(in) {
		if nameOf(l.id) == nameOf(like.id) && p.packageOf(l.id) == p.packageOf(like.id) {
			return l
		}
	}
	return nil
}

func (p *pair) onlyIn(one, other *program) []*leaf {
	return slices.DeleteFunc(slices.Clone(leavesOf(one)), func(l *leaf) bool { return p.find(other, l) != nil })
}

func (p *pair) add(l *leaf) *benchmark {
	b := &benchmark{Counted: gate.Counted{Package: p.packageOf(l.id), PackageName: p.newest().Name, Name: nameOf(l.id)}}
	if l.processors > 1 {
		b.Suffix = "-" + strconv.Itoa(l.processors)
	}
	p.benchmarks = append(p.benchmarks, b)
	return b
}

// noteGaps names what the working tree did not run.
func (p *pair) noteGaps() {
	if p.own[head] == nil {
		return
	}
	for _, e := range p.own[head].skipped {
		reason := strings.Join(strings.Fields(e.Text), " ")
		p.addGap(p.packageOf(e.ID)+"."+nameOf(e.ID), strings.TrimSuffix("skipped: "+reason, ": "))
	}
	if !p.own[head].ranMain {
		p.addGap(p.newest().ImportPath, "its TestMain ran no benchmark")
	}
}

// packageOf keeps apart a name that is in both p and p_test. Any other benchmark
// stays the same one if it moves between them.
func (p *pair) packageOf(id string) string {
	hasTwins := func(side *testPackage) bool {
		return side != nil && slices.Contains(side.internal, functionOf(id)) && slices.Contains(side.external, functionOf(id))
	}
	if strings.HasPrefix(id, harness.GateExternal) && slices.ContainsFunc(p.packages[:], hasTwins) {
		return p.newest().ImportPath + "_test"
	}
	return p.newest().ImportPath
}
