package analyzer

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/loops"
)

const directive = "//retryvet:ignore"

// ignoreReasons returns the reason that each loop's directive gives, which may be empty.
func ignoreReasons(fset *token.FileSet, file *ast.File, found []*loops.Loop) map[*loops.Loop]string {
	reasons := map[*loops.Loop]string{}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			words := strings.Fields(comment.Text)
			if words[0] != directive {
				continue
			}
			if l := loopOf(fset, group, found); l != nil && reasons[l] == "" {
				reasons[l] = strings.Join(words[1:], " ")
			}
		}
	}
	return reasons
}

// loopOf returns the loop that starts right below a comment, or else the innermost loop around it.
func loopOf(fset *token.FileSet, comment *ast.CommentGroup, found []*loops.Loop) *loops.Loop {
	at := func(pos token.Pos) token.Position { return fset.PositionFor(pos, false) }
	var around *loops.Loop
	for _, l := range found {
		var start ast.Node = l.Stmt
		if label, ok := l.Src.Parent(l.Stmt).(*ast.LabeledStmt); ok && comment.Pos() < label.Pos() {
			start = label
		}
		// A comment that starts further right than the loop belongs to the code on its own line.
		isAbove := at(comment.End()).Line+1 == at(start.Pos()).Line
		if isAbove && at(comment.Pos()).Column <= at(start.Pos()).Column+1 {
			return l
		}
		if line := at(comment.Pos()).Line; at(start.Pos()).Line <= line && line <= at(l.End).Line {
			around = l
		}
	}
	return around
}
