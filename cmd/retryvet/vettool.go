package main

import (
	"encoding/json"
	"flag"
	"os"
	"strings"

	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

// dependenciesFlag is for the command's own use. Go 1.26's vet keeps one cached result for a package, whether it
// was checked or only imported, so a package that was once skipped as a dependency would stay clean.
const dependenciesFlag = "dependencies"

// isCalledByGoVet recognises the two questions that go vet puts to a tool, and its description of a package.
func isCalledByGoVet(lastArg string) bool {
	return lastArg == "-V=full" || lastArg == "-flags" || strings.HasSuffix(lastArg, "vet.cfg")
}

// serveGoVet answers go vet, and exits.
func serveGoVet(lastArg string) {
	flag.BoolFunc(dependenciesFlag, "also check the packages that are only imported", func(string) error {
		return askForFindings(lastArg)
	})
	singlechecker.Main(analyzer.Analyzer)
}

// askForFindings edits go vet's description of a package, which asks only for the types of a dependency.
func askForFindings(configFile string) error {
	text, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	var config map[string]json.RawMessage
	if err := json.Unmarshal(text, &config); err != nil {
		return err
	}
	delete(config, "VetxOnly")
	if text, err = json.Marshal(config); err != nil {
		return err
	}
	return os.WriteFile(configFile, text, 0o600)
}
