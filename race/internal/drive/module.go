package drive

import (
	"os"
	"path"
	"runtime/debug"
	"strings"
)

// dependencyOf looks each file up once for the series. It needs mu.
func (s *series) dependencyOf(function, file string) string {
	if _, known := s.dependencies[file]; !known {
		s.dependencies[file] = dependencyOf(function, file)
	}
	return s.dependencies[file]
}

// dependencyOf names the module of a stack frame. It is empty for the test's own
// module, whose code the user can mend, and for the standard library.
//
// A test binary does not list its dependencies. So this climbs the package's path
// and its folder together, to the folder that has a go.mod or a version in its name.
func dependencyOf(function, file string) string {
	parent, name := path.Split(function)
	name, _, _ = strings.Cut(name, ".")
	pkg := parent + strings.ReplaceAll(strings.TrimSuffix(name, "_test"), "%2e", ".")
	if strings.Contains(file, "/vendor/"+pkg) {
		return pkg
	}
	for dir := path.Dir(file); pkg != "."; dir, pkg = path.Dir(dir), path.Dir(pkg) {
		if _, err := os.Stat(path.Join(dir, "go.mod")); err != nil && !strings.Contains(path.Base(dir), "@v") {
			continue
		}
		if info, known := debug.ReadBuildInfo(); known && info.Main.Path != "" && info.Main.Path != pkg {
			return pkg
		}
		break
	}
	return ""
}
