package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/analyzer"
)

// vet has go vet run this program on each package, because go vet remembers the packages that
// have not changed and the framework's own driver does not.
// With an error come the findings in the packages that could be checked.
func vet(patterns []string, tags string) (findings, error) {
	selection := append([]string{"--"}, patterns...)
	if tags != "" {
		selection = slices.Insert(selection, 0, "-tags="+tags)
	}
	list := []string{"list", "-e", "-find", "-json=" + listedFields}
	packages, err := goJSON[listedPackage](append(list, selection...))
	if err != nil {
		return findings{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return findings{}, err
	}
	args := []string{"vet", "-json", "-vettool=" + self, "-" + dependenciesFlag}
	analyzer.Analyzer.Flags.VisitAll(func(f *flag.Flag) { args = append(args, "-"+f.Name+"="+f.Value.String()) })
	if !isOn("tests") {
		dir, err := os.MkdirTemp("", "retryvet")
		if err != nil {
			return findings{}, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		overlay := filepath.Join(dir, "overlay.json")
		if err := hideTests(overlay, packages); err != nil {
			return findings{}, err
		}
		args = append(args, "-overlay="+overlay)
	}
	reports, err := goJSON[findings](append(args, selection...))
	return joinFindings(reports, packages), err
}

// listedFields spares go list the slow ones, such as whether a package is stale.
const listedFields = "ImportPath,Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles"

// listedPackage is what go list prints.
type listedPackage struct {
	ImportPath, Dir                              string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
}

// hideTests writes an overlay without the packages' test files, which go vet would load.
// A test that does not compile then cannot keep its package from being checked.
func hideTests(overlay string, packages []listedPackage) error {
	emptyFile := overlay + ".go"
	if err := os.WriteFile(emptyFile, []byte("package tests\n"), 0o600); err != nil {
		return err
	}
	replacements := map[string]string{}
	for _, p := range packages {
		if strings.Contains(p.Dir, "@v") {
			continue // The go command allows no overlay in the module cache.
		}
		replacement := ""
		if len(p.GoFiles)+len(p.CgoFiles) == 0 {
			replacement = emptyFile // Without any file, the package would be an error.
		}
		for _, file := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
			replacements[filepath.Join(p.Dir, file)] = replacement
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replacements})
	if err != nil {
		return err
	}
	return os.WriteFile(overlay, text, 0o600)
}

// goJSON returns the values that the go command printed, even if it failed, and lets its complaints through.
func goJSON[T any](args []string) ([]T, error) {
	var out bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Stdout, cmd.Stderr = &out, os.Stderr
	err := cmd.Run()
	var values []T
	for decoder := json.NewDecoder(&out); decoder.More(); {
		var value T
		if decodeErr := decoder.Decode(&value); decodeErr != nil {
			err = errors.Join(err, decodeErr)
			break
		}
		values = append(values, value)
	}
	if err != nil {
		err = fmt.Errorf("go %s: %w", args[0], err)
	}
	return values, err
}
