package gatereport

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/allocgate/internal/gate"
)

// GitHub shows ten annotations of each level for a step; the text has the rest.
const mostAnnotations = 10

// These are the escapes of GitHub's own toolkit.
var (
	inMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	inProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

type annotations struct {
	strings.Builder
	written map[string]int
}

func (a *annotations) add(level, file string, line int, title string, message ...string) {
	if a.written[level]++; a.written[level] > mostAnnotations {
		return
	}
	place := ""
	if filepath.IsLocal(file) && line > 0 {
		place = fmt.Sprintf("file=%s,line=%d,", inProperty.Replace(printable(file)), line)
	}
	lines := make([]string, min(len(message), 30))
	for i := range lines {
		lines[i] = printable(message[i])
	}
	title, text := inProperty.Replace(title), inMessage.Replace(strings.Join(lines, "\n"))
	a.WriteString("::" + level + " " + place + "title=" + title + "::" + text + "\n")
}

// GitHub returns annotations as workflow commands, and then the text form. Their messages
// hold no line numbers, since the action may move them to those of another commit.
func (r Report) GitHub() string {
	a := &annotations{written: map[string]int{}}
	findings, _ := r.findings()
	for _, f := range findings {
		a.addFinding(f)
	}
	for _, row := range r.Rows {
		if row.Status == gate.Regressed && len(row.Sites) == 0 {
			a.addRegression(row)
		}
	}
	for _, p := range r.Problems {
		a.add("error", "", 0, "allocgate: unusable evidence", strings.Split(p.Error(), "\n")...)
	}
	for _, f := range r.notRun() {
		a.add("notice", f.File, f.NotRun[0], "allocgate: not checked",
			fmt.Sprintf("No benchmark ran %d changed line(s) of %s. This is the first.", len(f.NotRun), f.Name))
	}
	for _, gap := range r.Gaps {
		a.add("notice", "", 0, "allocgate: not gated", gap.What+": "+gap.Why)
	}
	return a.String() + r.Text()
}

func (a *annotations) addFinding(f *finding) {
	for _, s := range f.sites {
		rows := slices.DeleteFunc(slices.Clone(s.rows), has(gate.Accepted))
		if len(rows) == 0 {
			continue
		}
		title := nameOf(rows[0]) + " " + verbFor(s) + "s more"
		a.add("error", s.File, s.Line, title, s.amount()+" in "+someNames(s.rows, nameOf))
		for _, c := range s.Causes {
			a.add("warning", c.File, c.Line, title, fmt.Sprintf("This change is behind the rise in %s: %s.", shortFunction(s.Function), c.Why))
		}
	}
}

func (a *annotations) addRegression(row *gate.Row) {
	var rises []string
	for _, m := range row.Deciding() {
		if m.Status == gate.Regressed {
			rises = append(rises, fromTo(m.Old, m.New)+" "+m.Unit)
		}
	}
	a.add("error", "", 0, nameOf(row)+" regressed", rises...)
}
