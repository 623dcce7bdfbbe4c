package analyzer

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
)

func TestFindings(t *testing.T) {
	t.Parallel()
	analysistest.Run(t, analysistest.TestData(), Analyzer, "./faults", "./libraries", "./moved", "./skipped")
}

func TestFixes(t *testing.T) {
	t.Parallel()
	analysistest.RunWithSuggestedFixes(t, analysistest.TestData(), New(Options{Ties: true}), "./fixes", "./ties")
}

func TestFlags(t *testing.T) {
	for pkg, opts := range map[string]Options{"list": {List: true}, "included": {Tests: true, Generated: true}} {
		t.Run(pkg, func(t *testing.T) {
			t.Parallel()
			analysistest.Run(t, analysistest.TestData(), New(opts), "./"+pkg)
		})
	}
}
