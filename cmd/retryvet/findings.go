package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

// findings is the analysis framework's JSON: diagnostics by package, then by analyzer.
type findings map[string]map[string][]diagnostic

type diagnostic struct {
	Category string `json:"category"`
	Posn     string `json:"posn"`
	End      string `json:"end"`
	Message  string `json:"message"`
}

// joinFindings keeps what go vet's reports say of the packages that were asked for.
// A package may be reported twice: without its tests, and with them, which is the longer report.
func joinFindings(reports []findings, packages []listedPackage) findings {
	isAskedFor := map[string]bool{}
	for _, p := range packages {
		isAskedFor[p.ImportPath], isAskedFor[p.ImportPath+"_test"] = true, true
	}
	name := analyzer.Analyzer.Name
	joined := findings{}
	for _, report := range reports {
		for id, found := range report {
			path, _, _ := strings.Cut(id, " ") // As in "fmt [fmt.test]".
			if isAskedFor[path] && len(found[name]) > len(joined[path][name]) {
				joined[path] = found
			}
		}
	}
	return joined
}

func (f findings) printJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(f)
}

// printText shortens the paths below the working directory, as go vet does.
func (f findings) printText(w io.Writer) {
	dir, err := os.Getwd()
	for _, pkg := range slices.Sorted(maps.Keys(f)) {
		for _, d := range f[pkg][analyzer.Analyzer.Name] {
			if err == nil {
				d.Posn = strings.TrimPrefix(d.Posn, dir+string(filepath.Separator))
			}
			_, _ = fmt.Fprintf(w, "%s: %s\n", d.Posn, d.Message)
		}
	}
}
