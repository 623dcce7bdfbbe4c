package gatereport

import (
	"strings"
	"unicode"
)

const longestText = 500

// printable is Inert, and of bounded length.
func printable(text string) string {
	if len(text) > longestText {
		text = text[:longestText/2] + "…" + text[len(text)-longestText/2:]
	}
	return Inert(text)
}

// Inert keeps a user's text on one line, and keeps it from steering a terminal or
// GitHub Actions. The runner takes a line that starts with :: for a command, and
// one that has ##[ anywhere.
func Inert(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case unicode.IsGraphic(r):
			return r
		}
		return unicode.ReplacementChar
	}, text)
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", `\::`, 1)
	}
	return strings.ReplaceAll(text, "##[", `##\[`)
}
