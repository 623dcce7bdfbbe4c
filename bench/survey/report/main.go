// Report turns the evidence that make report has gathered into results/ and
// REPORT.md. With no flags it renders the committed evidence again.
package main

import (
	"bytes"
	"context"
	"embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"text/template"
	"time"
)

//go:embed *.tmpl sections
var templates embed.FS

// files holds contents by path from the repository's root.
type files map[string][]byte

func main() {
	root := flag.String("root", "../..", "the repository")
	from := flag.String("from", "../../results", "the `directory` of evidence")
	flag.Parse()
	log.SetFlags(0)
	if err := regenerate(context.Background(), *root, *from); err != nil {
		log.Fatalf("report: %v", err)
	}
}

// describeMachine adds to fresh evidence what benchmark output does not say.
func describeMachine(dir string) error {
	name := filepath.Join(dir, machineFile)
	if _, err := os.Stat(name); err == nil {
		return nil
	}
	text := fmt.Sprintf("%s, %s/%s, %d processors, %s\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), time.Now().Format(time.DateOnly))
	return os.WriteFile(name, []byte(text), 0o644)
}

func regenerate(ctx context.Context, root, from string) error {
	if err := describeMachine(from); err != nil {
		return err
	}
	out, err := render(ctx, from)
	if err != nil {
		return err
	}
	return publish(root, out)
}

// render returns every file of the report, the evidence itself included.
func render(ctx context.Context, dir string) (files, error) {
	r, out, err := load(dir)
	if err != nil {
		return nil, err
	}
	if err := r.drawCharts(out); err != nil {
		return nil, err
	}
	for _, input := range []string{"series.txt", "survey.txt"} {
		cmd := exec.CommandContext(ctx, "go", "tool", "benchstat", "-col=/impl", "results="+filepath.Join(dir, input))
		if out["results/benchstat-"+input], err = cmd.Output(); err != nil {
			return nil, fmt.Errorf("benchstat on %s: %w", input, err)
		}
	}
	return out, r.writePages(out)
}

func (r *results) writePages(out files) error {
	pages, err := template.New("").Funcs(formats).ParseFS(templates, "*.tmpl", "sections/*.tmpl")
	if err != nil {
		return err
	}
	for file, name := range map[string]string{
		"REPORT.md":           "report.md.tmpl",
		"results/checks.md":   "checks.md.tmpl",
		"results/verdicts.md": "verdicts.md.tmpl",
	} {
		var text bytes.Buffer
		if err := pages.ExecuteTemplate(&text, name, r); err != nil {
			return err
		}
		out[file] = text.Bytes()
	}
	return nil
}

// publish writes everything aside first, so that a failure or an interrupt leaves
// the committed files as they were.
func publish(root string, out files) error {
	latest := filepath.Join(root, "results", "latest")
	if err := os.MkdirAll(latest, 0o755); err != nil {
		return err
	}
	aside := func(name string) string { return filepath.Join(latest, filepath.Base(name)+".new") }
	for name, content := range out {
		if err := os.WriteFile(aside(name), content, 0o644); err != nil {
			return err
		}
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	for name := range out {
		if err := os.Rename(aside(name), filepath.Join(root, name)); err != nil {
			return err
		}
	}
	return nil
}
