package benchrun

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// go test divides a benchmark's allocations by its iterations, and prints only the
// rounded result. A profile cannot stand in for the total: it is slow, misses
// packed objects, and includes what runs while the timer is stopped. So binaries
// are built with an overlay that adds the harness to package testing.

//go:embed _harness/*.go
var harness embed.FS

// The harness has methods of these names, which call the originals under the new ones.
var renamed = map[string]string{"run1": "plainRun1", "run": "plainRun", "ResetTimer": "plainResetTimer"}

// writeOverlay returns the build flag for the overlay. No file of the toolchain is changed.
func writeOverlay(goroot, scratch string) (flag string, err error) {
	dir := filepath.Join(goroot, "src", "testing")
	source, err := os.ReadFile(filepath.Join(dir, "benchmark.go"))
	if err != nil {
		return "", err
	}
	for name, plain := range renamed {
		method := regexp.MustCompile(`(?m)^(func \(\w+ \*B\) )` + name + `\(`)
		if !method.Match(source) {
			return "", fmt.Errorf("this Go version is not supported, as testing.B lacks %s; use allocgate compare",
				name)
		}
		source = method.ReplaceAll(source, []byte("${1}"+plain+"("))
	}
	write := func(name string, content []byte) string {
		path := filepath.Join(scratch, name)
		err = errors.Join(err, os.WriteFile(path, content, 0o600))
		return path
	}
	replace := map[string]string{filepath.Join(dir, "benchmark.go"): write("benchmark.go.txt", source)}
	files, _ := harness.ReadDir("_harness") // Embedded files can always be read.
	for _, file := range files {
		source, _ := harness.ReadFile("_harness/" + file.Name())
		replace[filepath.Join(dir, "allocgate_"+file.Name())] = write(file.Name()+".txt", source)
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replace}) // Strings always marshal.
	flag = "-overlay=" + write("overlay.json", overlay)
	return flag, err
}
