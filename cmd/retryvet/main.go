// Retryvet finds faulty retry and polling loops.
//
//	retryvet [-ties] [-list] [-tests] [-generated] [-json] packages
//	go vet -vettool=$(command -v retryvet) packages
//
// It exits with 3 if it found a fault, and with 1 if it could not check every package.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

func main() {
	a := analyzer.Analyzer
	// Test files are skipped unless -tests is given, so the driver need not compile them.
	os.Args = slices.Insert(os.Args, 1, "-test=false")
	alsoSet(a.Flags.Lookup("tests"), "test", "true")
	// A list is printed as it is made, so the driver must take the packages in order.
	alsoSet(a.Flags.Lookup("list"), "debug", "p")

	run := a.Run
	a.Run = func(pass *analysis.Pass) (any, error) {
		if isOn("list") && !isOn("json") && !isUnderGoVet() {
			// A list is output, not a failure: it goes to stdout and leaves the exit code alone.
			pass.Report = func(d analysis.Diagnostic) { fmt.Printf("%s: %s\n", pass.Fset.Position(d.Pos), d.Message) }
		}
		return run(pass)
	}
	singlechecker.Main(a)
}

func isOn(name string) bool { return flag.Lookup(name).Value.String() == "true" }

func isUnderGoVet() bool { return strings.HasSuffix(flag.Arg(0), ".cfg") }

// alsoSet makes turning on one of the analyzer's flags set one of the driver's too.
func alsoSet(own *flag.Flag, driverFlag, value string) {
	own.Value = &linkedFlag{own.Value, driverFlag, value}
}

type linkedFlag struct {
	own               flag.Value
	driverFlag, value string
}

func (f *linkedFlag) IsBoolFlag() bool { return true }

func (f *linkedFlag) String() string {
	if f.own == nil {
		return "false" // Package flag asks the zero value, to see whether the default is worth printing.
	}
	return f.own.String()
}

func (f *linkedFlag) Set(text string) error {
	if err := f.own.Set(text); err != nil || f.String() != "true" {
		return err
	}
	return flag.Set(f.driverFlag, f.value)
}
