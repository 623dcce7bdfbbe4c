package driver

// This file is the other end: the program as go vet runs it, once for each package.
//
// Go 1.26's vet keeps one cached result for a package, whether it was asked for or only imported, and for an
// imported one it asks for no findings. A package that was once imported would so stay clean until it changed.
// The tool therefore gives its findings for the user's own packages in either case. Of all
// other imported packages it makes only the summaries.

import (
	"encoding/json"
	"flag"
	"go/build"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

const (
	// scopeFlag is set by the command. It asks for receipts, and says whose findings are wanted even if they are only imported.
	scopeFlag                = "scope"
	ownPackages, allPackages = "own", "all"
	// receipt is the category of a diagnostic that says only that the package was checked.
	receipt = "checked"
)

// IsCalledByGoVet recognises the two questions that go vet puts to a tool, and its description of a package.
func IsCalledByGoVet(args []string) bool {
	last := args[len(args)-1]
	return last == "-V=full" || last == "-flags" || strings.HasSuffix(last, "vet.cfg")
}

// ServeGoVet answers go vet, and exits.
func ServeGoVet(args []string) {
	tool := analyzer.New(analyzer.Options{})
	flag.String(scopeFlag, "", "for the retryvet command's own use")
	has := func(scope string) bool { return slices.Contains(args, "-"+scopeFlag+"="+scope) }
	isForCommand := has(ownPackages) || has(allPackages)
	wantsFindings := true
	if configFile := args[len(args)-1]; strings.HasSuffix(configFile, ".cfg") {
		var err error
		if wantsFindings, err = askForFindings(configFile, isForCommand, has(allPackages)); err != nil {
			log.Fatal(err)
		}
	}
	check := tool.Run
	tool.Run = func(pass *analysis.Pass) (any, error) {
		if !wantsFindings {
			return nil, nil // The framework would judge the package all the same, and drop the findings.
		}
		if isForCommand {
			pass.Report(analysis.Diagnostic{Pos: pass.Files[0].Package, Category: receipt, Message: receipt})
		}
		return check(pass)
	}
	singlechecker.Main(tool)
}

// askForFindings reports whether a package's findings are wanted. If so, and it is only imported,
// it edits go vet's description of it.
func askForFindings(configFile string, isForCommand, wantsAll bool) (bool, error) {
	text, err := os.ReadFile(configFile)
	if err != nil {
		return false, err
	}
	var config struct {
		VetxOnly                               bool
		Dir, ModulePath, ModuleVersion, Stdout string
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return false, err
	}
	isOwn := config.ModulePath != "" && config.ModulePath != "std" && config.ModuleVersion == ""
	if !config.VetxOnly || !isOwn && !wantsAll {
		return !config.VetxOnly, nil
	}
	// Before Go 1.26 no findings are cached. A package with tests is vetted with them, under a key of its own.
	if !isForCommand && (config.Stdout == "" || hasTests(config.Dir)) {
		return false, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return false, err
	}
	delete(fields, "VetxOnly")
	if text, err = json.Marshal(fields); err != nil {
		return false, err
	}
	return true, os.WriteFile(configFile, text, 0o600)
}

func hasTests(dir string) bool {
	pkg, err := build.ImportDir(dir, 0)
	return err == nil && len(pkg.TestGoFiles) > 0
}
