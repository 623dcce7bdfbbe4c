// Retryvet finds faulty retry and polling loops, and fixes those that it safely can.
//
//	retryvet [flags] packages
//	go vet -vettool=$(command -v retryvet) packages
//
// It exits with 3 if it found a fault, and with 1 if it could not check every package.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/driver"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/output"
)

// The exit codes are those of the analysis framework's drivers.
const (
	exitClean     = 0
	exitUnchecked = 1
	exitUsage     = 2
	exitFaulty    = 3
)

func main() {
	if driver.IsCalledByGoVet(os.Args) {
		driver.ServeGoVet(os.Args)
	}
	c, err := parse(os.Args[1:])
	if err != nil {
		note("%v", err)
		os.Exit(exitUsage)
	}
	// A closed pipe is among them, since it too would end the program before it has tidied up.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	result, err := c.check(ctx)
	if ctx.Err() != nil {
		note("interrupted")
		os.Exit(exitUnchecked)
	}
	if err != nil {
		result.Problems = append(result.Problems, err.Error())
	}
	os.Exit(c.report(ctx, result))
}

func note(format string, args ...any) { fmt.Fprintf(os.Stderr, "retryvet: "+format+"\n", args...) }

// check finds the faults, and fixes them if it is asked to. There is a result even with an error.
func (c *command) check(ctx context.Context) (result *driver.Result, err error) {
	result = &driver.Result{}
	if c.Dir, err = os.Getwd(); err != nil {
		return result, err
	}
	if c.Scratch, err = os.MkdirTemp("", "retryvet"); err != nil {
		return result, err
	}
	defer func() { _ = os.RemoveAll(c.Scratch) }()
	if result, err = c.find(ctx); err != nil || !c.fix && !c.diff || ctx.Err() != nil {
		return result, err
	}
	changes, err := driver.Changes(result.Findings)
	for _, change := range changes {
		name := output.Report{Root: c.Dir}.Path(change.File)
		if c.diff {
			fmt.Print(change.Diff(name))
			continue
		}
		if err := change.Write(); err != nil {
			return result, err
		}
		note("fixed %s in %s", output.Count(change.Fixes, "finding"), name)
	}
	if c.diff || len(changes) == 0 {
		return result, err
	}
	return c.find(ctx) // This gives the new lines of what is left, and shows that the fixed code compiles.
}

func (c *command) find(ctx context.Context) (*driver.Result, error) {
	if c.base == "" {
		return driver.Check(ctx, c.Request), nil
	}
	base, err := driver.FindBase(ctx, c.Dir, c.base)
	if err != nil {
		return &driver.Result{}, err
	}
	result := driver.Check(ctx, c.Request)
	return result, base.DropOld(ctx, c.Request, result)
}

// report writes the result in each form that was asked for, and returns the exit code.
func (c *command) report(ctx context.Context, result *driver.Result) int {
	report, code := output.Report{Result: result, Root: c.Dir, Base: c.base}, exitClean
	var err error
	switch {
	case c.json:
		_, err = fmt.Print(report.JSON())
	case c.Options.List:
		_, err = fmt.Print(report.Text())
	case len(result.Findings) > 0:
		fmt.Fprint(os.Stderr, report.Text())
		code = exitFaulty
	}
	if result.Old > 0 {
		note("not shown: %s that %s has too", output.Count(result.Old, "finding"), c.base)
	}
	if len(result.LeftOut) > 0 {
		note("nested modules were left out; pass -all-modules to check them: %s", strings.Join(result.LeftOut, ", "))
	}
	for _, problem := range result.Problems {
		note("not checked: %s", problem)
		code = exitUnchecked
	}
	if c.annotations || c.sarif != "" || c.markdown != "" {
		report.Root = cmp.Or(driver.WorkTree(ctx, c.Dir), c.Dir)
		err = errors.Join(err, save(c.sarif, report.SARIF()), save(c.markdown, report.Markdown()))
	}
	if c.annotations {
		fmt.Print(report.Annotations())
	}
	if err != nil {
		note("%v", err)
		return exitUnchecked
	}
	return code
}

// save appends to the job's summary, which earlier commands of the step may have begun, and replaces any other file.
func save(name, text string) error {
	if name == "" {
		return nil
	}
	mode := os.O_TRUNC
	if name == os.Getenv("GITHUB_STEP_SUMMARY") {
		mode = os.O_APPEND
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
