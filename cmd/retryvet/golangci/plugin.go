// Package golangci registers retryvet as a module plugin of golangci-lint. It is imported only for that effect,
// by the binary that "golangci-lint custom" builds.
package golangci

import (
	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

func init() { register.Plugin(analyzer.Analyzer.Name, newPlugin) }

// plugin holds the linter's settings in .golangci.yml.
type plugin struct {
	Ties      bool `json:"ties"`
	Tests     bool `json:"tests"`
	Generated bool `json:"generated"`
}

func newPlugin(settings any) (register.LinterPlugin, error) {
	return register.DecodeSettings[plugin](settings)
}

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	return []*analysis.Analyzer{analyzer.New(analyzer.Options{Ties: p.Ties, Tests: p.Tests, Generated: p.Generated})}, nil
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
