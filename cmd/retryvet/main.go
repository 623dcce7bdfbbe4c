// Retryvet finds faulty retry and polling loops.
//
//	retryvet [-ties] [-list] [-tests] [-generated] [-json] [-tags list] packages
//	go vet -vettool=$(command -v retryvet) packages
//
// It exits with 3 if it found a fault, and with 1 if it could not check every package.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

// The exit codes are those of the analysis framework's drivers.
const (
	exitClean     = 0
	exitUnchecked = 1
	exitUsage     = 2
	exitFaulty    = 3
)

func main() {
	if lastArg := os.Args[len(os.Args)-1]; isCalledByGoVet(lastArg) {
		serveGoVet(lastArg)
	}
	os.Exit(runCommand(os.Args[1:]))
}

func runCommand(args []string) int {
	flags := flag.NewFlagSet("retryvet", flag.ExitOnError)
	analyzer.Analyzer.Flags.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, f.Name, f.Usage) })
	asJSON := flags.Bool("json", false, "print the findings as JSON, and exit with 0 even if there are some")
	tags := flags.String("tags", "", "a comma-separated `list` of build tags")
	flags.Usage = func() {
		fmt.Fprintf(os.Stderr, "retryvet: %s\n\nUsage: retryvet [flags] packages\n\n", analyzer.Analyzer.Doc)
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		flags.Usage()
		return exitUsage
	}
	if i := slices.IndexFunc(flags.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		fmt.Fprintf(os.Stderr, "retryvet: put %s before the packages\n", flags.Arg(i))
		return exitUsage
	}

	found, err := vet(flags.Args(), *tags)
	code := exitClean
	switch {
	case *asJSON:
		err = errors.Join(err, found.printJSON(os.Stdout))
	case isOn("list"):
		found.printText(os.Stdout)
	case len(found) > 0:
		found.printText(os.Stderr)
		code = exitFaulty
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "retryvet: not every package was checked:", err)
		return exitUnchecked
	}
	return code
}

func isOn(analyzerFlag string) bool {
	return analyzer.Analyzer.Flags.Lookup(analyzerFlag).Value.String() == "true"
}
