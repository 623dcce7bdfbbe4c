package benchrun

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/harness"
)

// overlaid is the text that a build sees in place of files, by path. nil hides a file.
type overlaid map[string][]byte

// harnessFor returns what puts the harness into a toolchain's package testing.
func harnessFor(goroot string) (overlaid, error) {
	dir := filepath.Join(goroot, "src", "testing")
	source, err := os.ReadFile(filepath.Join(dir, "benchmark.go"))
	if err != nil {
		return nil, err
	}
	byName, err := harness.Files(source)
	files := overlaid{}
	for name, text := range byName {
		files[filepath.Join(dir, name)] = text
	}
	return files, err
}

// addValgrind adds what counting instructions needs.
func (files overlaid) addValgrind(env goEnv) error {
	if err := harness.CheckInstructions(env.GOVERSION, env.GOOS, env.GOARCH); err != nil {
		return err
	}
	byPath, err := harness.InstructionFiles(os.DirFS(filepath.Join(env.GOROOT, "src")))
	for path, text := range byPath {
		files[filepath.Join(env.GOROOT, "src", path)] = text
	}
	return err
}

// writeOverlay returns the build flag for an overlay that it keeps in dir. No file of
// the toolchain or of the repository is changed.
func writeOverlay(dir string, layers ...overlaid) (flag string, err error) {
	err = os.MkdirAll(dir, 0o700)
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		err = cmp.Or(err, os.WriteFile(path, content, 0o600))
		return path
	}
	replace := map[string]string{}
	for _, files := range layers {
		for path, text := range files {
			if replace[path] = ""; text != nil {
				replace[path] = write(filepath.Base(path), text) // The compiler's errors name this file.
			}
		}
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replace}) // Strings always marshal.
	flag = "-overlay=" + write("overlay.json", overlay)
	return flag, err
}
