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
	_, count := cutLastField(rest)
	looksMeasured := tabbed || perOp && isNumber(count)
	if head == rest || strings.TrimSpace(measurements) == "" || !looksMeasured {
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

func isName(text string) bool {
	after, found := strings.CutPrefix(text, namePrefix)
	r, _ := utf8.DecodeRuneInString(after)
	return found && !unicode.IsLower(r)
}

// leadingName returns the benchmark name that text starts with, if any.
func leadingName(text string) (name, rest string) {
	if !isName(text) {
		return "", text
	}
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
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

func firstWord(text string) string {
	for word := range strings.FieldsSeq(text) {
		return strings.Clone(word)
	}
	return ""
}

// appendPlainFields splits a short line of plain ASCII at spaces and tabs. It
// returns nil for any other line, which may hold colour codes.
func appendPlainFields(fields []string, line string) []string {
	if len(line) > 4096 {
		return nil
	}
	start := 0
	for i := range len(line) {
		switch c := line[i]; {
		case c == ' ' || c == '\t':
			if start < i {
				fields = append(fields, line[start:i])
			}
			start = i + 1
		case c < ' ' || c > '~' || c == '^':
			return nil
		}
	}
	if start < len(line) {
		fields = append(fields, line[start:])
	}
	return fields
}

// appendValues reads fields as pairs of number and unit, and reports whether all are.
func appendValues(values []value, fields []string) (_ []value, ok bool) {
	for ; len(fields) >= 2; fields = fields[2:] {
		number, err := strconv.ParseFloat(fields[0], 64)
		if err != nil || isNumber(fields[1]) {
			return values, false
		}
		values = append(values, value{number, fields[1]})
	}
	return values, len(fields) == 0
}
