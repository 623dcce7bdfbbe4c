package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchrun"
)

const overview = `allocgate fails a change that makes a Go benchmark allocate more.

  allocgate run [-base REF] [flags] [packages]
      Benchmark the working tree against a commit, and name the line of each
      new allocation. Packages default to ./...
          allocgate run -base origin/main...

  allocgate run -instructions [flags] [packages]
      Also fail a rise of over 2% in instructions. This needs valgrind.

  allocgate instructions [flags] [packages]
      Print each benchmark's instructions/op, as go test would. It judges nothing.

  allocgate compare [flags] OLD NEW
      Judge two saved outputs of go test. - is standard input.
          go test -run '^$' -bench . -benchmem -count 6 ./... > new.txt
          allocgate compare old.txt new.txt

Exit status: 0 pass, 1 regression, 2 unusable evidence or wrong usage.
Any rise in allocations that the samples' spread does not explain is a
regression, and so is one in bytes above 1%. Time never gates.
To accept one, add the line that the report offers to .allocgate-accept.
`

var commands = []string{"run", "compare", "instructions"}

type options struct {
	command        string
	args           []string
	format, output string
	summary        string
	profile        string
	col            string
	locate         bool
	run            benchrun.Options
}

func (o *options) flags(command string) *flag.FlagSet {
	fs := flag.NewFlagSet(command, flag.ContinueOnError)
	fs.SetOutput(io.Discard)
	fs.DurationVar(&o.run.Timeout, "timeout", 10*time.Minute, "end a benchmark process after this `time`; 0 for never")
	if command != "compare" {
		o.addBenchmarkFlags(fs)
	}
	if command == "instructions" {
		o.run.Build.Instructions = true
		fs.IntVar(&o.run.Effort.Count, "count", 1, "count `n` times, each with other hash seeds")
		return fs
	}
	pattern := func(dst **regexp.Regexp) func(string) error {
		return func(text string) (err error) {
			if text == "" { // most likely an unset variable
				return errors.New("an empty pattern would match everything; write . if that is meant")
			}
			*dst, err = regexp.Compile(text)
			return err
		}
	}
	fs.StringVar(&o.format, "format", "text", "the report's `form`: text, markdown, json or github")
	fs.StringVar(&o.output, "o", "", "write the report to `file`, and print the text form")
	fs.StringVar(&o.summary, "summary", "", "also write the report to `file` in Markdown")
	fs.Func("filter", "judge only benchmarks whose name, or package.name, matches `regexp`",
		pattern(&o.run.Policy.Filter))
	fs.Func("allow-removed", "let benchmarks that match `regexp` vanish or lose a unit",
		pattern(&o.run.Policy.AllowRemoved))
	fs.Func("tolerance", "let a rise of up to this `percent` pass; a rise from 0 never does", func(text string) error {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil || !(percent >= 0 && percent <= 1e6) {
			return errors.New("want a percentage, such as 5")
		}
		o.run.Policy.Tolerance = percent / 100
		return nil
	})
	if command == "compare" {
		fs.BoolVar(&o.locate, "locate", false,
			"profile regressed benchmarks in the current module, and name the lines that allocate")
		fs.StringVar(&o.col, "col", "", "in Markdown, also run benchstat -col `projection` on NEW, such as /impl")
		return fs
	}
	fs.Func("base", "the git `ref` to compare with, or ref... for its merge base with HEAD\n"+
		"(default: the merge base with the remote's default branch)", func(ref string) error {
		if o.run.Base = ref; ref == "" { // most likely an unset variable
			return errors.New("want a ref, such as HEAD")
		}
		return nil
	})
	fs.BoolVar(&o.run.AllModules, "all-modules", false, "gate nested modules too")
	fs.BoolVar(&o.run.Build.Instructions, "instructions", false, "gate instructions/op too, counted by valgrind")
	fs.StringVar(&o.profile, "pprof", "", "with -instructions, write their difference to `file` as a pprof profile")
	fs.IntVar(&o.run.Effort.Count, "count", 3, "take at least `n` samples on each side")
	fs.DurationVar(&o.run.NamingBudget, "profile-time", 5*time.Second,
		"profile each side for about this `time`, to name the lines of a rise, and time slower benchmarks for as long")
	return fs
}

// addBenchmarkFlags adds the flags that say what to build and run.
func (o *options) addBenchmarkFlags(fs *flag.FlagSet) {
	fs.StringVar(&o.run.Bench, "bench", ".", "run benchmarks that match `regexp`, as go test does")
	o.run.Effort.Time = 20 * time.Millisecond
	fs.Func("benchtime", "the least `time` for each sample, or a count such as 100x (default 20ms)", o.setBenchtime)
	fs.StringVar(&o.run.Build.Tags, "tags", "", "build `tags`, as for go test")
	fs.StringVar(&o.run.Build.GCFlags, "gcflags", "", "compiler `flags`, as for go test; -N and -l are refused")
	fs.BoolVar(&o.run.Build.Race, "race", false, "refused, because it changes what is allocated")
}

func (o *options) usage() string {
	var b strings.Builder
	b.WriteString(overview)
	for _, command := range commands {
		if o.command == "" || o.command == command {
			fmt.Fprintf(&b, "\nFlags of %s:\n", command)
			fs := new(options).flags(command)
			fs.SetOutput(&b)
			fs.PrintDefaults()
		}
	}
	return b.String()
}

func parse(args []string) (*options, error) {
	o := &options{format: "text"}
	switch {
	case len(args) == 0:
		return o, errors.New("want a command: run, compare or instructions")
	case slices.Contains([]string{"-h", "-help", "--help", "help"}, args[0]):
		return o, flag.ErrHelp
	case !slices.Contains(commands, args[0]):
		return o, fmt.Errorf("unknown command %q; want run, compare or instructions", args[0])
	}
	o.command = args[0]
	fs := o.flags(o.command)
	// Flags may follow arguments, as they may for go test.
	for rest := args[1:]; len(rest) > 0; {
		if err := fs.Parse(rest); err != nil {
			return o, err
		}
		if rest = fs.Args(); len(rest) > 0 {
			o.args, rest = append(o.args, rest[0]), rest[1:]
		}
	}
	if o.run.Packages = o.args; o.args == nil {
		o.run.Packages = []string{"./..."}
	}
	return o, o.validate()
}

func (o *options) setBenchtime(text string) (err error) {
	o.run.Effort.Time, o.run.Effort.Iterations = 0, 0
	if count, isCount := strings.CutSuffix(text, "x"); isCount {
		o.run.Effort.Iterations, err = strconv.Atoi(count)
	} else {
		o.run.Effort.Time, err = time.ParseDuration(text)
	}
	if err != nil || o.run.Effort.Time <= 0 && o.run.Effort.Iterations <= 0 {
		return errors.New("want a time such as 100ms, or a count such as 100x")
	}
	return nil
}

func (o *options) validate() error {
	switch run := o.command != "compare"; {
	case !slices.Contains([]string{"text", "markdown", "json", "github"}, o.format):
		return fmt.Errorf("unknown -format %q; want text, markdown, json or github", o.format)
	case o.run.Timeout < 0:
		return errors.New("-timeout must not be negative")
	case o.run.NamingBudget < 0:
		return errors.New("-profile-time must not be negative")
	case o.summary != "" && o.summary == o.output:
		return errors.New("-o and -summary name the same file")
	case o.profile != "" && !o.run.Build.Instructions:
		return errors.New("-pprof needs -instructions")
	case o.profile != "" && (o.profile == o.output || o.profile == o.summary):
		return errors.New("-pprof names the file of a report")
	case run && o.run.Effort.Count < 1:
		return errors.New("-count must be at least 1")
	case run:
	case o.col != "" && o.format != "markdown" && o.summary == "":
		return errors.New("-col needs -format markdown")
	case len(o.args) != 2:
		return fmt.Errorf("compare needs two files, OLD and NEW, and got %d", len(o.args))
	case o.args[0] == "-" && o.args[1] == "-":
		return errors.New("only one of OLD and NEW can be standard input")
	}
	return nil
}
