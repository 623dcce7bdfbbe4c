package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/driver"
)

// command is what the command line asks for.
type command struct {
	driver.Request
	base, sarif, markdown        string
	json, annotations, fix, diff bool
}

func parse(args []string) (*command, error) {
	c := &command{Request: driver.Request{Log: os.Stderr}}
	flags := flag.NewFlagSet("retryvet", flag.ExitOnError)
	c.Options.Register(flags)
	flags.StringVar(&c.Tags, "tags", "", "a comma-separated `list` of build tags")
	flags.BoolVar(&c.AllModules, "all-modules", false, "check nested modules too")
	flags.Func("base", "report only the findings that this git `ref` lacks; ref... is its merge base with HEAD", func(ref string) error {
		if c.base = ref; ref == "" { // Most likely an unset variable.
			return errors.New("want a ref, such as HEAD")
		}
		return nil
	})
	flags.BoolVar(&c.fix, "fix", false, "apply the safe fixes, and report what is left")
	flags.BoolVar(&c.diff, "diff", false, "print the safe fixes as a diff, and change nothing")
	flags.BoolVar(&c.json, "json", false, "print the findings as JSON, and exit with 0 even if there are some")
	flags.BoolVar(&c.annotations, "annotations", false, "also print the findings as GitHub annotations")
	flags.StringVar(&c.sarif, "sarif", "", "also write the findings as SARIF to `file`")
	flags.StringVar(&c.markdown, "markdown", "", "also write a Markdown summary to `file`")
	flags.Usage = func() {
		fmt.Fprintf(os.Stderr, "retryvet: %s\n\nUsage: retryvet [flags] packages\n\n", analyzer.Analyzer.Doc)
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	c.Patterns = flags.Args()
	misplaced := slices.IndexFunc(c.Patterns, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case len(c.Patterns) == 0:
		flags.Usage()
		return nil, errors.New("name some packages, such as ./... for all")
	case misplaced >= 0:
		return nil, fmt.Errorf("put %s before the packages", c.Patterns[misplaced])
	case c.Options.List && (c.fix || c.diff || c.annotations || c.base+c.sarif+c.markdown != ""):
		return nil, errors.New("-list gives no findings, so it cannot go with -fix, -diff, -base, -annotations, -sarif or -markdown")
	case c.json && (c.diff || c.annotations), c.diff && c.annotations:
		return nil, errors.New("only one of -json, -diff and -annotations can have the standard output")
	}
	return c, nil
}
