package benchrun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/allocsite"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchsrc"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/cpuwork"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// program is a test binary: one side's code, with its own test files or the other side's.
type program struct {
	*testPackage
	binary  string
	overlay string         // the build flag
	sources allocsite.Tree // as it was built
	args    []string       // for the binary
	code    cpuwork.Code   // as far as valgrind has seen it run

	// A survey finds the rest.
	leaves  []*leaf
	skipped events
	ranMain bool
	// broken holds the benchmarks that fail, by ID, which later runs leave out. Under
	// "" it says that the program does not build, or fails as a whole.
	broken map[string]error
}

// leaf is a benchmark with no sub-benchmarks, in one program.
type leaf struct {
	*program
	id         string
	pace       time.Duration
	processors int
}

func (p *testPackage) newProgram() *program {
	p.programs++
	return &program{
		testPackage: p, binary: filepath.Join(p.work, strconv.Itoa(p.programs)+".test.exe"), overlay: p.harnessOverlay,
		sources: allocsite.Tree{Root: p.tree.Root, Trimmed: p.tree.Trimmed}, broken: map[string]error{}, code: cpuwork.Code{},
	}
}

// runDir holds what its last process read and wrote.
func (p *program) runDir() string { return p.binary + ".run" }

// compileArgs returns the arguments of go that build the test binary.
func (p *program) compileArgs(output string, extra ...string) []string {
	return slices.Concat([]string{"test", "-c", "-vet=off", "-json=false", p.overlay, "-o", output},
		p.flags.build, p.flags.link, extra, []string{p.ImportPath})
}

// build makes the test binary, unless it is there.
func (p *program) build(ctx context.Context, extra ...string) error {
	if exists(p.binary) {
		return nil
	}
	if _, err := p.goTool.Output(ctx, p.compileArgs(p.binary, extra...)...); err != nil {
		return p.doesNotBuild(fmt.Errorf("go test: %w", err))
	}
	return nil
}

// buildWith builds the package with other test files in place of its own. It leaves out
// whatever in them does not compile here, such as a test of a function that is new.
func (p *program) buildWith(ctx context.Context, tests *benchsrc.Suite) error {
	const mostCuts = 12
	if err := p.replaceTests(tests); err != nil {
		return err
	}
	failure := p.build(ctx)
	for cuts := 0; failure != nil; cuts++ {
		var output bytes.Buffer
		allErrors := "-gcflags=" + p.ImportPath + "=-e"
		if p.goTool.Run(ctx, &output, &output, p.compileArgs(os.DevNull, allErrors)...) == nil {
			return p.build(ctx)
		}
		var ok bool
		if tests, ok = tests.Without(output.String()); !ok || cuts == mostCuts {
			break
		}
		if err := p.replaceTests(tests); err != nil {
			return err
		}
	}
	return failure
}

func (p *program) replaceTests(tests *benchsrc.Suite) (err error) {
	files := map[string][]byte{}
	for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
		files[filepath.Join(p.Dir, name)] = nil
	}
	p.sources.Replaced = map[string][]byte{}
	for name, text := range tests.Files {
		files[filepath.Join(p.Dir, name)] = text
		relative, _ := under(p.tree.Root, filepath.Join(p.Dir, name))
		p.sources.Replaced[filepath.ToSlash(relative)] = text
	}
	p.overlay, err = writeOverlay(p.binary+".overlay", p.harnessFiles, files)
	return err
}

// ladder is the lengths of the runs that find an operation's pace.
var ladder = []harness.GateRun{{N: 1}, {N: 3}, {N: 10}, {N: 100}, {N: 1000}, {N: 30_000}, {N: 1_000_000}}

// survey finds the program's benchmarks and their pace.
func (p *program) survey(ctx context.Context, o Options) error {
	all, err := p.execute(ctx, o, harness.GatePlan{Others: &harness.GateStep{Runs: ladder, Pace: true}})
	if err == nil {
		p.noteBenchmarks(all)
	}
	return err
}

// surveyWhatWorks goes on past what fails, and keeps that in p.broken.
func (p *program) surveyWhatWorks(ctx context.Context, o Options) {
	for p.broken[""] == nil {
		if err := p.survey(ctx, o); err == nil {
			return
		} else if !p.setAside(err) {
			p.broken[""] = err
		}
	}
}

// setAside reports whether an error was one benchmark's, which will not be run again.
func (p *program) setAside(err error) bool {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.program != p || f.id == "" || p.broken[f.id] != nil {
		return false
	}
	p.broken[f.id] = err
	return true
}

// failureOf returns why the program cannot run a benchmark, or nil.
func (p *program) failureOf(id string) error {
	for broken, err := range p.broken {
		if broken == "" || strings.HasPrefix(nameOf(id)+"/", nameOf(broken)+"/") {
			return err
		}
	}
	return nil
}

func (p *program) noteBenchmarks(all events) {
	byID := all.byID()
	p.leaves, p.skipped, p.ranMain = nil, all.ofKind(harness.GateSkipped), all.ofKind(harness.GateReachedMain) != nil
	for _, e := range all.ofKind(harness.GateEndedLeaf) {
		l := &leaf{program: p, id: e.ID, processors: e.Processors}
		var runs []harness.GateEvent
		for _, run := range byID[e.ID].ofKind(harness.GateRanLong) {
			runs = append(runs, run.GateEvent)
		}
		if runs != nil {
			l.pace = harness.GatePace(runs)
		}
		p.leaves = append(p.leaves, l)
	}
}
