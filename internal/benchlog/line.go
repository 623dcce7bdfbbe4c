package benchlog

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// cutMeasurements splits a line that ends in an iteration count and pairs of
// value and unit. It reads from the end, because anything may stand in front.
// If the line does not end so, measurements is empty.
func cutMeasurements(line string) (head, measurements string) {
	rest, perOp := line, false
	for {
		beforeUnit, unit := cutLastField(rest)
		beforeValue, value := cutLastField(beforeUnit)
		if isNumber(unit) || !isNumber(value) {
			break
		}
		rest, perOp = beforeValue, perOp || strings.HasSuffix(unit, "/op")
	}
	rest = strings.TrimRightFunc(rest, unicode.IsSpace)
	measurements = line[len(rest):]
	// Output with no newline runs straight into a long count.
	head = strings.TrimRight(rest, "0123456789")
	tabbed := strings.HasPrefix(measurements, "\t")
	if _, field := cutLastField(rest); head == rest || strings.TrimSpace(measurements) == "" || !tabbed && (!perOp || !isNumber(field)) {
		return line, ""
	}
	return head, measurements
}

func cutLastField(text string) (before, field string) {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	before = strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	return before, text[len(before):]
}

func isNumber(field string) bool {
	if field == "" || !strings.ContainsRune("0123456789+-.NnIi", rune(field[0])) || field == TimeUnit {
		return false
	}
	_, err := strconv.ParseFloat(field, 64)
	return err == nil
}

func startsWithDigit(text string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	return unicode.IsDigit(r)
}

const namePrefix = "Benchmark"

// leadingName returns the benchmark name that text starts with, if any.
func leadingName(text string) (name, rest string) {
	after, found := strings.CutPrefix(text, namePrefix)
	if r, _ := utf8.DecodeRuneInString(after); !found || unicode.IsLower(r) {
		return "", text
	}
	rest = strings.TrimLeftFunc(after, func(r rune) bool { return !unicode.IsSpace(r) })
	return text[:len(text)-len(rest)], rest
}

// trailingName returns the benchmark name that text ends with, if any.
func trailingName(text string) string {
	if goTestLog.MatchString(text) {
		return ""
	}
	_, field := cutLastField(text)
	name, _ := leadingName(field[max(strings.Index(field, namePrefix), 0):])
	return name
}
