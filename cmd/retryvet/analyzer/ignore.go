package analyzer

// This file reads the comments that silence findings, and notes which of them were needed.
//
//	//retryvet:ignore cancel-ends-wait the lock must be given back    // one rule, or several with commas
//	//retryvet:ignore the lock must be given back                     // every rule

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/rules"
)

const directivePrefix = "//retryvet:ignore"

type directive struct {
	pos token.Pos
	// text is that of the loop or the function to which it applies. It is not valid if there is none.
	text inspector.Cursor
	// rules is empty if it names none. used has those that it has silenced.
	rules, used []string
	reason      string
}

func readDirectives(fset *token.FileSet, file *ast.File, subjects []*subject) (directives []*directive) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			words := strings.Fields(comment.Text)
			if words[0] != directivePrefix {
				continue
			}
			d := &directive{pos: comment.Pos(), text: textOf(fset, group, subjects)}
			if words = words[1:]; len(words) > 0 {
				if names := strings.FieldsFunc(words[0], func(r rune) bool { return r == ',' || r == ':' }); slices.ContainsFunc(names, isLikeRule) {
					d.rules, words = names, words[1:]
				}
			}
			d.reason = strings.Join(words, " ")
			directives = append(directives, d)
		}
	}
	return directives
}

// isLikeRule allows for other punctuation or case, a part as race.Check names it, and a slip of a letter or two.
// None of them must be read as a reason, and so silence every rule.
func isLikeRule(word string) bool {
	word, _, _ = strings.Cut(word, "/")
	word = letters(word)
	return word == letters(NotChecked) || slices.ContainsFunc(rules.All, func(rule rules.Rule) bool {
		name, start, end := letters(rule.Name), 0, 0
		for start < min(len(word), len(name)) && word[start] == name[start] {
			start++
		}
		for start+end < min(len(word), len(name)) && word[len(word)-1-end] == name[len(name)-1-end] {
			end++
		}
		return start+end >= max(len(word), len(name))-2
	})
}

func letters(word string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(word), func(r rune) bool { return !unicode.IsLetter(r) }), "")
}

// textOf returns the subject that starts right below a comment, or else the innermost one around it.
func textOf(fset *token.FileSet, comment *ast.CommentGroup, subjects []*subject) (around inspector.Cursor) {
	at := func(pos token.Pos) token.Position { return fset.PositionFor(pos, false) }
	for _, s := range subjects {
		if fset.File(s.end) != fset.File(comment.Pos()) {
			continue
		}
		start := s.text
		for start.ParentEdgeKind() == edge.LabeledStmt_Stmt && comment.Pos() < start.Parent().Node().Pos() {
			start = start.Parent()
		}
		// A comment that starts further right than the loop belongs to the code on its own line.
		first := at(start.Node().Pos())
		if at(comment.End()).Line+1 == first.Line && at(comment.Pos()).Column <= first.Column+1 {
			return s.text
		}
		if line := at(comment.Pos()).Line; first.Line <= line && line <= at(s.end).Line && (!around.Valid() || around.Contains(s.text)) {
			around = s.text
		}
	}
	return around
}

// directiveFor returns the directive that applies to a finding, or nil. It prefers one that has a reason.
func directiveFor(directives []*directive, s *subject, finding rules.Finding) (found *directive) {
	for _, d := range directives {
		// Functions that call each other share their findings.
		isHere := d.text == s.text || d.text == retryloop.FuncAround(finding.At) && s.retry != nil && s.retry.Form == retryloop.Recursion
		if isHere && (len(d.rules) == 0 || slices.Contains(d.rules, finding.Rule)) {
			if d.used = append(d.used, finding.Rule); found == nil || found.reason == "" {
				found = d
			}
		}
	}
	return found
}

// complaint says what of the directive has silenced nothing, or returns "".
func (d *directive) complaint() string {
	for _, name := range d.rules {
		if name != NotChecked && !slices.ContainsFunc(rules.All, func(rule rules.Rule) bool { return rule.Name == name }) {
			return "there is no rule " + name + "; retryvet -h lists them, and they have no parts"
		}
		if !slices.Contains(d.used, name) {
			return "there is no " + name + " finding here to silence; remove that from the directive"
		}
	}
	if len(d.used) == 0 {
		return "this directive silences nothing; remove it"
	}
	return ""
}
