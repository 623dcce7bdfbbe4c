// Package exercised tells how much of a change the benchmarks ran.
//
// Each benchmark runs twice under go test's coverage counters, once with one operation
// and once with many. A block of code whose count grew is run by the operations. One
// whose count stayed is set-up, or never ran, and the gate cannot see what it allocates.
package exercised

import (
	"regexp"
	"slices"
	"strconv"
)

// Blocks is the blocks of code in each file, and whether operations ran them.
type Blocks map[string]map[Block]bool

// Block is a stretch of code with no branch in it.
type Block struct{ firstLine, firstColumn, lastLine, lastColumn, statements int }

var profileLine = regexp.MustCompile(`(?m)^(.+):(\d+)\.(\d+),(\d+)\.(\d+) (\d+) (\d+)\r?$`)

// Add takes the two coverage profiles of one test binary. fileOf turns their names
// into the repository's.
func (all Blocks) Add(oneOperation, many []byte, fileOf func(string) string) {
	type key struct {
		file string
		Block
	}
	counts := func(profile []byte) map[key]int {
		found := map[key]int{}
		for _, match := range profileLine.FindAllStringSubmatch(string(profile), -1) {
			var n [6]int
			for i := range n {
				n[i], _ = strconv.Atoi(match[i+2]) // The pattern admits only digits.
			}
			found[key{fileOf(match[1]), Block{n[0], n[1], n[2], n[3], n[4]}}] += n[5]
		}
		return found
	}
	setUp := counts(oneOperation)
	for k, count := range counts(many) {
		if all[k.file] == nil {
			all[k.file] = map[Block]bool{}
		}
		all[k.file][k.Block] = all[k.file][k.Block] || count > setUp[k]
	}
}

// Mark records which of the parts, and which of their changed lines, were run.
func (all Blocks) Mark(parts []*Part) {
	for _, p := range parts {
		if p.Declaration {
			if p.Ran = slices.ContainsFunc(p.users, all.ran); p.Ran {
				p.NotRun = nil
			}
			continue
		}
		p.Ran = all.ran(p)
		p.NotRun = slices.DeleteFunc(p.NotRun, func(line int) bool {
			isCode, ran := all.within(p.File, line, line)
			return ran && !all.skippedWithin(p.File, line) || !isCode && p.Ran // A signature or a case is in no block.
		})
	}
}

// skippedWithin finds a branch that did not run on a line that did, as in if rare { grow() }.
func (all Blocks) skippedWithin(file string, line int) bool {
	for b, ran := range all[file] {
		if !ran && b.statements > 0 && b.firstLine == line && b.lastLine == line {
			return true
		}
	}
	return false
}

func (all Blocks) ran(function *Part) bool {
	_, ran := all.within(function.File, function.Line, function.last)
	return ran
}

// within reports whether some lines hold any code, and whether any of it ran.
func (all Blocks) within(file string, first, last int) (isCode, ran bool) {
	for b, blockRan := range all[file] {
		if b.firstLine <= last && b.lastLine >= first {
			isCode, ran = true, ran || blockRan
		}
	}
	return isCode, ran
}
