package rules

// This file has what the fixes share. They insert text where they can, so that comments stay, and so that
// two fixes of one statement do not collide. The driver formats the result.

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/flow"
	"github.com/retrylab/retrylab/cmd/retryvet/internal/retryloop"
)

func insert(pos token.Pos, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: pos, End: pos, NewText: []byte(text)}
}

func replace(n ast.Node, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: n.Pos(), End: n.End(), NewText: []byte(text)}
}

func (r retry) line(pos token.Pos) int { return r.Pass.Fset.PositionFor(pos, false).Line }

// lineEnd returns the end of n, or of the comment that follows it on its line.
func (r retry) lineEnd(n ast.Node) token.Pos { return r.afterComment(n.End()) }

func (r retry) afterComment(pos token.Pos) token.Pos {
	comments := retryloop.FileOf(r.Spanning(pos-1, pos)).Comments
	next, _ := slices.BinarySearchFunc(comments, pos, func(group *ast.CommentGroup, pos token.Pos) int { return cmp.Compare(group.Pos(), pos) })
	if next < len(comments) && r.line(comments[next].Pos()) == r.line(pos) && !r.hasCodeBetween(pos, comments[next].Pos()) {
		return comments[next].List[0].End()
	}
	return pos
}

func (r retry) hasCodeBetween(start, end token.Pos) bool {
	file := r.Pass.Fset.File(start)
	text := r.Text(file)
	return file.Offset(end) > len(text) || len(bytes.TrimSpace(text[file.Offset(start):file.Offset(end)])) > 0
}

// isInList reports whether a statement is one of a block's or a case's, where others can be put beside it.
func isInList(stmt inspector.Cursor) bool {
	kind := stmt.ParentEdgeKind()
	return kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body
}

// freshName returns the first of the names that the function around the retry does not mention, or "".
func (r retry) freshName(names ...string) string {
	for id := range retryloop.FuncAround(r.Syntax).Preorder((*ast.Ident)(nil)) {
		names = slices.DeleteFunc(names, func(name string) bool { return name == id.Node().(*ast.Ident).Name })
	}
	return append(names, "")[0]
}

func ifEnded(ctx, leave string) string { return "if " + ctx + ".Err() != nil {\n" + leave + "\n}" }

// checkAfterTimers starts each timer's case with a look at the context: with both channels ready, select picks either.
func (r retry) checkAfterTimers(stmt *ast.SelectStmt, ctx, leave string) (edits []analysis.TextEdit) {
	for _, clause := range stmt.Body.List {
		clause := clause.(*ast.CommClause)
		leaves := len(clause.Body) > 0 && is[*ast.ReturnStmt](clause.Body[len(clause.Body)-1]) && r.Form != retryloop.Recursion
		if receive, ok := clause.Comm.(*ast.ExprStmt); ok && !leaves && code.KindOf(r.Pass.TypesInfo.TypeOf(receive.X)) == code.Time {
			edits = append(edits, insert(r.afterComment(clause.Colon+1), "\n"+ifEnded(ctx, leave)+";"))
		}
	}
	return edits
}

// returnOnCancel returns the statement with which the function can report a cancellation at n, or "" if none is safe.
func (r retry) returnOnCancel(n *flow.Node, ctx string) string {
	site := r.TextOf(n)
	var signature *types.Signature
	switch function := retryloop.FuncAround(site).Node().(type) {
	case *ast.FuncDecl:
		signature = r.Pass.TypesInfo.Defs[function.Name].(*types.Func).Signature()
	case *ast.FuncLit:
		signature = r.Pass.TypesInfo.TypeOf(function).(*types.Signature)
	}
	mayBeNil := slices.ContainsFunc(r.Nodes, testsForNoContext) && !slices.ContainsFunc(r.Nodes, func(n *flow.Node) bool { return n.Detaches() })
	if signature == nil || mayBeNil || r.isBorrowed() || !r.canReturnAt(n, signature.Results().Len() > 0) {
		return ""
	}
	var results []string
	for result := range signature.Results().Variables() {
		results = append(results, r.zeroOf(result, site))
	}
	if last := len(results) - 1; last >= 0 {
		if signature.Results().At(last).Type().String() != "error" {
			return "" // The caller would take a zero for an answer.
		}
		results[last] = ctx + ".Err()"
	}
	if slices.Contains(results, "") {
		return ""
	}
	return "return " + strings.Join(results, ", ")
}

// zeroOf spells a result's zero value as it can be written at site, or returns "".
func (r retry) zeroOf(result *types.Var, site inspector.Cursor) string {
	if _, isGeneric := result.Type().(*types.TypeParam); isGeneric {
		return "*new(" + result.Type().String() + ")"
	}
	switch t := result.Type().Underlying().(type) {
	case *types.Basic:
		kind := code.KindOf(t)
		return map[code.Kind]string{code.Bool: "false", code.Int: "0", code.Float: "0", code.String: `""`}[kind]
	case *types.Struct, *types.Array:
		name := types.TypeString(result.Type(), func(pkg *types.Package) string {
			if pkg == r.Pass.Pkg {
				return ""
			}
			return pkg.Name()
		})
		// The name may be hidden here, or the package imported under another.
		if found, err := types.Eval(r.Pass.Fset, r.Pass.Pkg, site.Node().Pos(), name); err != nil || !found.IsType() {
			return ""
		}
		return name + "{}"
	}
	return "nil"
}
