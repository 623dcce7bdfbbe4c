package analyzer

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
)

func TestAnalyzer(t *testing.T) {
	for pkg, flags := range map[string][]string{
		"faults":   nil,
		"ties":     {"ties"},
		"list":     {"list"},
		"skipped":  nil,
		"included": {"tests", "generated"},
	} {
		t.Run(pkg, func(t *testing.T) {
			t.Parallel()
			a := newAnalyzer()
			for _, name := range flags {
				if err := a.Flags.Set(name, "true"); err != nil {
					t.Fatal(err)
				}
			}
			analysistest.Run(t, analysistest.TestData(), a, "./"+pkg)
		})
	}
}
