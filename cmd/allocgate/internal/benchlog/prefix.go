package benchlog

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// prefix is the shape of what a CI system puts before every line, such as a job
// name and a timestamp. Words and padding may change from line to line;
// punctuation may not.
type prefix struct {
	shape []rune // anyWord, or punctuation
	gap   string // the white space that ends it
}

const (
	anyWord   = 'w'
	maxPrefix = 1024
)

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func prefixLike(example string) prefix {
	if len(example) > maxPrefix {
		return prefix{}
	}
	text := strings.TrimRightFunc(example, unicode.IsSpace)
	p := prefix{gap: example[len(text):]}
	for text != "" {
		var token rune
		token, text = cutToken(text)
		p.shape = append(p.shape, token)
	}
	return p
}

func cutToken(text string) (token rune, rest string) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	r, size := utf8.DecodeRuneInString(text)
	if inWord(r) {
		return anyWord, strings.TrimLeftFunc(text, inWord)
	}
	return r, text[size:]
}

// strip returns the line without the prefix, or whole if it has none.
func (p prefix) strip(line string) string {
	rest := line
	for _, want := range p.shape {
		var token rune
		if token, rest = cutToken(rest); token != want {
			return line
		}
	}
	return strings.TrimPrefix(rest, p.gap)
}
