package main

import (
	"fmt"
	"math"
	"strings"
	"text/template"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var formats = template.FuncMap{
	"whole":   whole,
	"count":   func(n int) string { return whole(float64(n)) },
	"seconds": func(ns float64) string { return fmt.Sprintf("%.2f s", ns/1e9) },
	"tenths":  func(x float64) string { return fmt.Sprintf("%.1f", x) },
	"times":   times,
	"percent": percent,
	"over":    func(a, b float64) float64 { return a / b },
	"words":   func(words ...string) []string { return words },
	"list":    list,
	"code":    code,
	"plain":   plain,
	"short":   func(project string) string { return strings.TrimPrefix(project, "github.com/") },
}

var english = message.NewPrinter(language.English)

func whole(x float64) string { return english.Sprintf("%d", int64(math.Round(x))) }

func times(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }

func percent(share float64) string {
	if share < 0.1 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// list joins words as a sentence would.
func list(words []string) string {
	switch last := len(words) - 1; last {
	case -1:
		return "none"
	case 0:
		return words[0]
	default:
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
}

// code returns the names in backquotes, for a table's cell.
func code(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

// plain returns the reader's words for a name in a benchmark.
func plain(name string) string {
	words, ok := map[string]string{
		"retry-pool":              "executor, TimerPool",
		"retry-newtimer":          "executor, NewTimer",
		"first-try":               "first try succeeds",
		"exhausted":               "all three fail",
		"parallel":                "two retries, in parallel",
		"cancelled-in-wait":       "cancelled in a wait",
		"already-cancelled":       "already cancelled",
		"two-retries":             "two retries",
		"ordinary-loop":           "a loop with a limit",
		"loop-with-intent":        "the same, with an intent",
		"http-client-with-intent": "the same, with an intent",
		"endless-loop":            "a loop with no limit",
		"hardest-tie":             "a faulty loop with jitter and a derived context",
		"http-client":             "an HTTP client with a limit",
		"endless-http-client":     "an HTTP client with no limit",
		"code":                    "A harmless change to code",
		"regression":              "A regression",
		"docs":                    "A change to docs",
		"drain":                   "many cancelled at once",
	}[name]
	if !ok {
		return name
	}
	return words
}
