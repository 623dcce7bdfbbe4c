package benchsrc

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
)

var errorPosition = regexp.MustCompile(`(?m)^(?:\S.*[/\\])?([^/\\\s][^/\\\n]*_test\.go):(\d+):(\d+): `)

// Without returns the suite less the declarations that the compiler's output finds
// fault with. What used them fails in turn at the next build. It reports false if
// that leaves no benchmark, or changes nothing, or would change the benchmarks' set-up.
func (s *Suite) Without(compilerOutput string) (_ *Suite, ok bool) {
	var faulty []*declaration
	for _, match := range errorPosition.FindAllStringSubmatch(compilerOutput, -1) {
		line, _ := strconv.Atoi(match[2]) // The pattern admits only digits.
		column, _ := strconv.Atoi(match[3])
		switch d := s.at(match[1], line, column); {
		case d == nil:
		case d.kind == setUp:
			return nil, false
		case d.kind == method: // Without one of its methods, a type would compile and behave otherwise.
			faulty = append(faulty, s.byName[d.names[0]]...)
		default:
			faulty = append(faulty, d)
		}
	}
	files := maps.Clone(s.Files)
	for _, d := range faulty {
		d.blank(files)
	}
	rest := parse(files)
	return rest, len(faulty) > 0 && len(rest.Benchmarks()) > 0
}

// at returns the last declaration that starts at or before a position, and reaches its line.
func (s *Suite) at(file string, line, column int) *declaration {
	text := s.Files[file]
	for _, d := range slices.Backward(s.decls) {
		if d.file != file || line < d.first || line > d.last {
			continue
		}
		lineStart := d.start
		for lineStart > 0 && text[lineStart-1] != '\n' {
			lineStart--
		}
		if line > d.first || column > d.start-lineStart {
			return d
		}
	}
	return nil
}

// blank overwrites a declaration with spaces, so that the other lines keep their numbers.
func (d *declaration) blank(files map[string][]byte) {
	text := bytes.Clone(files[d.file])
	for i := d.start; i < d.end; i++ {
		if text[i] != '\n' {
			text[i] = ' '
		}
	}
	if rest := bytes.TrimLeft(text[d.end:], " \t"); bytes.HasPrefix(rest, []byte(";")) {
		rest[0] = ' '
	}
	files[d.file] = text
}
