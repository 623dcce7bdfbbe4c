// Package output writes a result for its readers: a terminal, a program, or a pull request.
package output

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/driver"
)

// Report is a result, with the directory that its paths are to be relative to.
type Report struct {
	*driver.Result
	Root string
	// Base is the ref that was compared with, or "".
	Base string
}

// Path shortens the name of a file below the root.
func (r Report) Path(file string) string {
	if below, err := filepath.Rel(r.Root, file); err == nil && filepath.IsLocal(below) {
		return filepath.ToSlash(below)
	}
	return file
}

// Text has a line for each finding, as go vet prints it.
func (r Report) Text() string {
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "%s%s: %s\n", filepath.FromSlash(r.Path(f.File)), strings.TrimPrefix(f.Posn, f.File), f.Message)
	}
	return b.String()
}

// JSON is the analysis framework's: diagnostics by package, then by analyzer.
func (r Report) JSON() string {
	byPackage := map[string]map[string][]driver.Diagnostic{}
	for _, f := range r.Findings {
		name := analyzer.Analyzer.Name
		byPackage[f.Package] = map[string][]driver.Diagnostic{name: append(byPackage[f.Package][name], f.Diagnostic)}
	}
	return indented(byPackage)
}

func indented[T any](value T) string {
	text, _ := json.MarshalIndent(value, "", "\t") // These types have nothing that can fail.
	return string(text) + "\n"
}

// advice is a finding's message without the name of its rule.
func advice(f driver.Finding) string { return strings.TrimPrefix(f.Message, f.Category+": ") }

// Annotations has a GitHub workflow command for each finding and each problem.
func (r Report) Annotations() string {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "::error file=%s,line=%d,col=%d,title=%s::%s\n",
			property.Replace(r.Path(f.File)), f.Line, f.Column, property.Replace("retryvet: "+f.Category), message.Replace(advice(f)))
	}
	for _, problem := range r.Problems {
		fmt.Fprintf(&b, "::error title=retryvet%%3A not checked::%s\n", message.Replace(problem))
	}
	return b.String()
}
