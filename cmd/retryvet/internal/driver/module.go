package driver

// This file checks the packages of one module: it lists them, has go vet run the analyzer, and looks for each one's receipt.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

// module is a request, narrowed to what one go command can load.
type module struct {
	Request
	ctx                          context.Context
	patterns                     []string
	mayBeEmpty, ignoresWorkspace bool
}

// listedPackage is what go list prints.
type listedPackage struct {
	ImportPath, Dir                              string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Module                                       *struct {
		Dir  string
		Main bool
	}
	Error      *struct{ Err string }
	DepsErrors []struct{ Err string }
}

// listedFields spares go list the slow ones, such as whether a package is stale.
const listedFields = "-json=ImportPath,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Module,Error"

// check adds to result, and returns the directories of the modules whose packages it covered.
func (m module) check(result *Result) (covered []string) {
	fail := func(err error) { result.Problems = append(result.Problems, err.Error()) }
	versionErr := make(chan error, 1)
	go func() { versionErr <- m.checkGoVersion() }()
	packages, complaints, err := m.list("-find", listedFields)
	if err := cmp.Or(<-versionErr, err); err != nil {
		fail(err)
		return nil
	}
	for line := range strings.Lines(complaints) {
		if strings.Contains(line, "matched no packages") && !m.mayBeEmpty {
			fail(errors.New(strings.TrimSpace(strings.TrimPrefix(line, "go: warning: "))))
		}
	}
	for _, p := range packages {
		if p.Module != nil {
			covered = append(covered, p.Module.Dir)
		}
	}
	if len(packages) > 0 {
		m.vetWhatLoads(packages, result)
	}
	return covered
}

// checkGoVersion refuses a Go whose standard library this program's type checker may not understand.
func (m module) checkGoVersion() error {
	out, _, _ := m.goCommand("env", "GOVERSION")
	theirs, ours := version.Lang(strings.Fields(out + " unknown")[0]), version.Lang(strings.Fields(runtime.Version())[0])
	if ours != "" && version.Compare(theirs, ours) > 0 {
		return fmt.Errorf("retryvet was built with %s and cannot read %s code; install it again with %[2]s", ours, theirs)
	}
	return nil
}

// vetWhatLoads runs go vet, which does nothing at all if one package has an import or an embedded file that cannot be found.
// Finding those takes as long as a cached run, so it is done only after such a failure.
func (m module) vetWhatLoads(packages []listedPackage, result *Result) {
	reports, complaints, err := m.vet(packages)
	why := map[string]string{}
	if err != nil && len(reports) == 0 {
		loaded, _, _ := m.list(listedFields + ",DepsErrors,EmbedFiles") // It looks for embedded files only if asked.
		rest := m
		rest.patterns = nil
		for _, p := range loaded {
			switch {
			case p.Error != nil:
				why[p.ImportPath] = p.Error.Err
			case len(p.DepsErrors) > 0:
				why[p.ImportPath] = p.DepsErrors[0].Err
			default:
				rest.patterns = append(rest.patterns, p.ImportPath)
			}
		}
		if len(why) > 0 && len(rest.patterns) > 0 {
			reports, complaints, err = rest.vet(packages)
		}
	}
	_, _ = io.WriteString(m.Log, complaints)
	problems := len(result.Problems)
	for _, p := range packages {
		if result.add(p.ImportPath, slices.Concat(reports[p.ImportPath], reports[p.ImportPath+"_test"])) {
			result.Checked++
		} else {
			reason, _, _ := strings.Cut(cmp.Or(why[p.ImportPath], "it gave no report; does it compile?"), "\n")
			result.Problems = append(result.Problems, p.ImportPath+": "+strings.TrimSuffix(reason, "; to add it:"))
		}
	}
	if err != nil && len(result.Problems) == problems {
		result.Problems = append(result.Problems, err.Error())
	}
}

var position = regexp.MustCompile(`^(.*?)(?::(\d+))?(?::(\d+))?$`)

// add takes in a package's diagnostics, and reports whether its receipt is among them.
func (r *Result) add(pkg string, diagnostics []Diagnostic) (hasReceipt bool) {
	for _, d := range diagnostics {
		parts := position.FindStringSubmatch(d.Posn)
		finding := Finding{Diagnostic: d, Package: pkg, File: parts[1]}
		finding.Line, _ = strconv.Atoi(parts[2])
		finding.Column, _ = strconv.Atoi(parts[3])
		switch d.Category {
		case receipt:
			hasReceipt = true
		case analyzer.NotChecked:
			r.Problems = append(r.Problems, d.Posn+": "+d.Message)
		default:
			r.Findings = append(r.Findings, finding)
		}
	}
	return hasReceipt
}

func (m module) list(flags ...string) (packages []listedPackage, complaints string, err error) {
	out, complaints, err := m.goCommand(slices.Concat([]string{"list", "-e"}, flags, m.selection())...)
	if err != nil {
		return nil, "", fmt.Errorf("%w: %s", err, strings.TrimSpace(complaints))
	}
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		packages = append(packages, listedPackage{})
		if err := decoder.Decode(&packages[len(packages)-1]); err != nil {
			return nil, "", fmt.Errorf("go list: %w", err)
		}
	}
	return packages, complaints, nil
}

func (m module) selection() []string {
	if m.Tags != "" {
		return append([]string{"-tags=" + m.Tags, "--"}, m.patterns...)
	}
	return append([]string{"--"}, m.patterns...)
}

// report matches the JSON for one package. Go 1.26 prints it on stdout, and Go 1.25 on stderr, under the package's name.
var report = regexp.MustCompile(`(?ms)(?:^# [^\n]*\n)*^(\{\}|\{\n.*?^\})\n`)

// vet returns the diagnostics of each package, even if go vet failed, and what else it printed.
func (m module) vet(packages []listedPackage) (reports map[string][]Diagnostic, complaints string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, "", err
	}
	scope := ownPackages
	if slices.ContainsFunc(packages, func(p listedPackage) bool { return p.Error == nil && (p.Module == nil || !p.Module.Main) }) {
		scope = allPackages
	}
	args := []string{"vet", "-json", "-vettool=" + self, "-" + scopeFlag + "=" + scope}
	analyzer.New(m.Options).Flags.VisitAll(func(f *flag.Flag) { args = append(args, "-"+f.Name+"="+f.Value.String()) })
	if !m.Options.Tests {
		overlay := filepath.Join(m.Scratch, "overlay.json")
		if err := hideTests(overlay, packages); err != nil {
			return nil, "", err
		}
		args = append(args, "-overlay="+overlay)
	}
	out, complaints, err := m.goCommand(append(args, m.selection()...)...)
	reports = map[string][]Diagnostic{}
	for _, match := range report.FindAllStringSubmatch(out+complaints, -1) {
		var byPackage map[string]map[string][]Diagnostic
		if json.Unmarshal([]byte(match[1]), &byPackage) != nil {
			complaints += strings.TrimPrefix(match[1], "{") // An analyzer's error has another shape.
		}
		for id, byAnalyzer := range byPackage {
			path, _, _ := strings.Cut(id, " ") // As in "fmt [fmt.test]".
			reports[path] = append(reports[path], byAnalyzer[analyzer.Analyzer.Name]...)
		}
	}
	return reports, report.ReplaceAllString(complaints, ""), err
}

// hideTests writes an overlay without the packages' test files, which go vet would load.
// A test that does not compile then cannot keep its package from being checked.
func hideTests(overlay string, packages []listedPackage) error {
	emptyFile := overlay + ".go"
	if err := os.WriteFile(emptyFile, []byte("package tests\n"), 0o600); err != nil {
		return err
	}
	replacements := map[string]string{}
	for _, p := range packages {
		if strings.Contains(p.Dir, "@v") {
			continue // The go command allows no overlay in the module cache.
		}
		replacement := ""
		if len(p.GoFiles)+len(p.CgoFiles) == 0 {
			replacement = emptyFile // Without any file, the package would be an error.
		}
		for _, file := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
			replacements[filepath.Join(p.Dir, file)] = replacement
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	if err != nil {
		return err
	}
	return os.WriteFile(overlay, text, 0o600)
}

// isInWorkspace is false if a go.work file is in force and leaves the module out.
func (m module) isInWorkspace() bool {
	out, _, _ := m.goCommand("list", "-m", "-f", "{{.Dir}}")
	return slices.Contains(strings.Split(out, "\n"), m.Dir)
}

func (m module) goCommand(args ...string) (stdout, stderr string, err error) {
	// With the go command's own files in the scratch directory, none is left if it has to be killed.
	env := []string{"GOTMPDIR=" + m.Scratch}
	if m.ignoresWorkspace {
		env = append(env, "GOWORK=off")
	}
	return run(m.ctx, m.Dir, env, "go", args...)
}

func run(ctx context.Context, dir string, env []string, name string, args ...string) (stdout, stderr string, err error) {
	var out, complaints strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &complaints
	cmd.Env = append(cmd.Environ(), env...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return out.String(), complaints.String(), err
}
