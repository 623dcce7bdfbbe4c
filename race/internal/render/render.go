// Package render puts findings and records into words.
package render

import (
	"fmt"
	"strings"

	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// Failure tells how the rule was broken, with a timeline and the usual fix.
func Failure(subject record.Subject, rule rules.Rule, f rules.Finding) string {
	return fmt.Sprintf("%s broke in %d of %d series: %s\n%srule: %s\nusual fix: %s",
		rule.Name, f.Broken, f.Trials, f.What, timeline(subject, f.Example), rule.Holds, f.Fix)
}

// Excerpt returns the first lines of the text, indented.
func Excerpt(text string, lines int) string {
	if text == "" {
		return ""
	}
	all := strings.Split(strings.TrimSpace(text), "\n")
	return "  " + strings.Join(all[:min(len(all), lines)], "\n  ") + "\n"
}
