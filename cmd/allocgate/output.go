package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/benchlog"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
	"github.com/retrylab/retrylab/cmd/allocgate/internal/gatereport"
)

// checkOutput refuses a report's file that is something the gate reads.
func (c console) checkOutput(o *options, flag, path string) error {
	out, err := os.Stat(path)
	if err != nil || !out.Mode().IsRegular() {
		return nil //nolint:nilerr // There is nothing to damage.
	}
	isOutput := func(name string) bool {
		in, _ := os.Stat(name)
		return os.SameFile(in, out) || name == "-" && isOpenAs(out, c.stdin)
	}
	target, _ := filepath.EvalSymlinks(path)
	if isSource(target) || slices.ContainsFunc(o.args, isOutput) {
		return fmt.Errorf("%s %s would overwrite an input", flag, path)
	}
	if slices.Contains(o.args, "-") && isLog(target) {
		return fmt.Errorf("%s %s would overwrite a benchmark log, which may be the input", flag, path)
	}
	return nil
}

func isOpenAs[Stream any](file fs.FileInfo, stream Stream) bool {
	f, ok := any(stream).(*os.File)
	if !ok {
		return false
	}
	info, _ := f.Stat() // SameFile is false for nil.
	return os.SameFile(file, info)
}

func isSource(path string) bool {
	names := []string{"go.mod", "go.sum", "go.work", "go.work.sum", gate.AcceptFile}
	return strings.HasSuffix(path, ".go") || slices.Contains(names, filepath.Base(path))
}

func isLog(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // Only read.
	log, err := benchlog.Read(f, path)
	return err == nil && len(log.Benchmarks) > 0
}

// document writes a report in one format.
type document func(io.Writer) error

func fromText(text string) document {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func render(ctx context.Context, report gatereport.Report, current *benchlog.Log, o *options, format string) document {
	switch format {
	case "markdown":
		return fromText(report.Markdown(gatereport.Benchstat(ctx, report.Verdict, current, o.col)))
	case "json":
		return report.WriteJSON
	case "github":
		return fromText(report.GitHub())
	}
	return fromText(report.Text())
}

func (c console) write(doc document, report gatereport.Report, o *options) (err error) {
	if out, _ := os.Stat(o.output); o.output != "" && !isOpenAs(out, c.stdout) {
		if err = save(o.output, doc); err != nil {
			err = fmt.Errorf("writing %s: %w", o.output, err)
		}
		doc = fromText(report.Text())
	}
	return errors.Join(err, doc(c.stdout))
}

// save replaces a file only once the new one is whole. It appends to a pipe, a
// device or a job summary, which other commands write to as well.
func save(path string, doc document) error {
	earlier, err := os.Stat(path)
	if path == os.Getenv("GITHUB_STEP_SUMMARY") || err == nil && !earlier.Mode().IsRegular() {
		return writeFile(path, os.O_APPEND, 0o644, doc)
	}
	mode := fs.FileMode(0o644)
	if err == nil {
		mode = earlier.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	draft := filepath.Join(filepath.Dir(path), ".allocgate-"+rand.Text())
	defer os.Remove(draft) //nolint:errcheck // It is gone if all went well.
	if err := writeFile(draft, os.O_EXCL, mode, doc); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func writeFile(path string, flag int, mode fs.FileMode, doc document) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, mode)
	if err != nil {
		return err
	}
	return cmp.Or(doc(f), f.Close())
}
