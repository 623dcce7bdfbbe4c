package code

// This file sorts calls by what they are for. Only an operation can be a retry's attempt:
//
//	resp, err := client.Do(req)       // an operation that can fail
//	if queue.Len() == 0 {             // an operation that only observes
//	log.Warn().Err(err).Msg("again")  // a message, all three calls
//	if errors.Is(err, io.EOF) {       // incidental

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// CallInfo is the part of a [Step] that describes a Call, Go, Defer or Closure.
type CallInfo struct {
	// Func is the callee, if it is known and outside the standard library.
	Func *Func
	// Via is the step that gives the function value, or 0.
	Via     int
	Results []Kind
	Purpose Purpose
	// Package is the path of the callee's package.
	Package string
	// IsMethod says that In[0] is the receiver, and IsAbstract that it is an interface.
	IsMethod, IsAbstract bool
	// IsSpread says that the last of In is a slice of arguments. Otherwise In has each one.
	IsSpread bool
	// IsDiscarded says that nobody looks at the results.
	IsDiscarded bool
}

// Purpose is what a call is for.
type Purpose uint8

// The purposes.
const (
	Incidental Purpose = iota // it computes, locks, or looks into an error
	Message                   // it tells someone something, as a logger does
	Sleep                     // it is named like Sleep, and its last argument is a duration
	Operation                 // it does or observes something
)

// Calls into these packages are never what a loop tries.
var incidentalPackages = []string{
	"bytes", "cmp", "context", "errors", "fmt", "log", "log/slog", "maps", "math", "math/bits", "math/rand",
	"math/rand/v2", "crypto/rand", "math/big", "path", "runtime", "slices", "strconv", "strings", "sync", "time",
}

// CanFail reports whether the call's last result is an error.
func (c *CallInfo) CanFail() bool { return len(c.Results) > 0 && c.Results[len(c.Results)-1] == Error }

// IsStandard reports whether the callee is a known function of the standard library, or built in.
func (s *Step) IsStandard() bool { return s.FullName != "" && s.Func == nil && !s.IsAbstract }

// AsksContext reports whether the step asks whether a context has ended, in its own text.
func (s *Step) AsksContext() bool {
	return s.Calls("(context.Context).Err", "(context.Context).Done", "context.Cause")
}

// Detaches reports whether the step makes a context that no caller can end.
func (s *Step) Detaches() bool {
	return s.Calls("context.Background", "context.TODO", "context.WithoutCancel") || s.Callee().Detaches
}

// MakesError reports whether the step is a call that always returns a new error.
func (s *Step) MakesError() bool {
	return s.Calls("errors.New", "fmt.Errorf") || s.Callee().MakesError
}

// SendsHTTP reports whether the step is one of net/http's calls that make a request, or stands for one.
func (s *Step) SendsHTTP() bool {
	isExchange := s.Op == Call && slices.Equal(s.Results, []Kind{Response, Error})
	return isExchange && s.Func == nil && s.Name != "ReadResponse"
}

// SendsArgument reports whether a request or a reader that is the call's In[i] gets its body read.
func (s *Step) SendsArgument(i int) bool {
	return s.SendsHTTP() && (i > 0 || !s.IsMethod) || s.MakesRequest() || slices.Contains(s.Callee().Sends, i)
}

// MakesRequest reports whether the step makes an HTTP request, whose body is the last argument.
func (s *Step) MakesRequest() bool {
	return s.Calls("net/http.NewRequest", "net/http.NewRequestWithContext")
}

// Callee returns the summary of the function that a Call calls. It is empty if that is unknown.
func (s *Step) Callee() Summary {
	if s.Op != Call || s.Func == nil {
		return Summary{}
	}
	return s.Func.Summary
}

func (l *lowering) call(op Op, instr ssa.CallInstruction) Step {
	common := instr.Common()
	step := Step{Op: op, Name: l.nameOf(common.Value)}
	step.Results = l.kindsOf(common.Signature().Results())
	step.IsDiscarded = instr.Value() == nil || !isUsed(instr.Value())
	args, isSpread := arguments(common)
	step.In, step.IsSpread = l.ids(args...), isSpread

	callee := common.Method
	switch value := common.Value.(type) {
	case *ssa.Builtin:
		step.FullName = value.Name()
		return step
	case *ssa.Function:
		callee, _ = value.Object().(*types.Func)
		step.Func = l.funcOf(value)
	default:
		if step.IsAbstract = common.IsInvoke(); !step.IsAbstract {
			step.Via = l.id(value)
		}
		if callsItself(instr) {
			step.Func = l.out
		}
	}
	if callee != nil {
		step.Name, step.FullName = callee.Name(), callee.Origin().FullName()
		step.IsMethod = callee.Signature().Recv() != nil
		if callee.Pkg() != nil {
			step.Package = callee.Pkg().Path()
		}
	}
	step.Purpose = l.purposeOf(&step, instr, args)
	return step
}

func (l *lowering) purposeOf(step *Step, instr ssa.CallInstruction, args []ssa.Value) Purpose {
	isTryLock := step.Package == "sync" && strings.HasPrefix(step.Name, "Try")
	switch {
	case l.isSleep(step, args):
		return Sleep
	case l.isMessage(instr) || instr.Value() != nil && l.onlyFeedsMessages(instr.Value(), 0):
		return Message
	case slices.Contains(incidentalPackages, step.Package) && !isTryLock,
		slices.Equal(step.Results, []Kind{Duration}), slices.Equal(step.Results, []Kind{Timer}),
		slices.Equal(step.Results, []Kind{Context}),
		slices.ContainsFunc(args, l.isError),
		step.Name == "Close" && step.IsDiscarded,
		nameOf(instr.Common().Value.Type()) == [2]string{"context", "CancelFunc"}:
		return Incidental
	}
	return Operation
}

// isSleep goes by the name, since a clock's Sleep(d) is usually behind an interface.
func (l *lowering) isSleep(step *Step, args []ssa.Value) bool {
	if step.IsMethod {
		args = args[1:]
	}
	if len(args) == 2 && l.typeOf(args[0].Type()).Kind == Context {
		args = args[1:]
	} else if len(step.Results) > 0 {
		return false // Its result may say that it was interrupted.
	}
	// A variable such as retrySleepFn is there for tests to replace. A method such as SetSleep is no sleep.
	at := strings.Index(strings.ToLower(step.Name), "sleep")
	return len(args) == 1 && l.typeOf(args[0].Type()).Kind == Duration && (at == 0 || at > 0 && step.Via != 0)
}

// isMessage recognises a call that is made for no result, and is given text or an error.
func (l *lowering) isMessage(instr ssa.CallInstruction) bool {
	if call := instr.Value(); call != nil && isUsed(call) {
		return false
	}
	if l.canFail(instr) {
		callee := instr.Common().StaticCallee()
		return callee != nil && callee.Pkg != nil && callee.Pkg.Pkg.Path() == "fmt"
	}
	args, _ := arguments(instr.Common())
	return slices.ContainsFunc(args, l.holdsTextOrError)
}

func (l *lowering) holdsTextOrError(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Const:
		return l.typeOf(v.Type()).Kind == String
	case *ssa.MakeInterface:
		return l.holdsTextOrError(v.X)
	case *ssa.ChangeInterface:
		return l.holdsTextOrError(v.X)
	case *ssa.BinOp:
		return v.Op == token.ADD && (l.holdsTextOrError(v.X) || l.holdsTextOrError(v.Y))
	case *ssa.Call:
		args, _ := arguments(v.Common())
		return l.isError(v) || len(*v.Referrers()) == 1 && slices.ContainsFunc(args, l.holdsTextOrError)
	}
	return l.isError(v)
}

// onlyFeedsMessages recognises the inner calls of log.With("id", job.ID()).Warn("again").
func (l *lowering) onlyFeedsMessages(v ssa.Value, depth int) bool {
	const longestChain = 12
	if call, ok := v.(*ssa.Call); !isUsed(v) || depth > longestChain || ok && l.canFail(call) {
		return false
	}
	return !slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		if store, ok := user.(*ssa.Store); ok {
			user = variadicCall(store)
		}
		switch user := user.(type) {
		case *ssa.Call:
			return !l.isMessage(user) && !l.onlyFeedsMessages(user, depth+1)
		case *ssa.MakeInterface:
			return !l.onlyFeedsMessages(user, depth+1)
		}
		return true
	})
}

func (l *lowering) isError(v ssa.Value) bool { return l.typeOf(v.Type()).Kind == Error }

func (l *lowering) canFail(instr ssa.CallInstruction) bool {
	results := instr.Common().Signature().Results()
	return results.Len() > 0 && l.typeOf(results.At(results.Len()-1).Type()).Kind == Error
}

// isFatal recognises a logger's Fatal behind an interface. go/ssa knows of the functions that never return.
func isFatal(step *Step) bool {
	isNamedSo := strings.HasPrefix(step.Name, "Fatal") || strings.HasPrefix(step.Name, "Panic")
	return step.Op == Call && isNamedSo && len(step.Results) == 0
}

func isUsed(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		extract, ok := user.(*ssa.Extract)
		return !ok || isUsed(extract)
	})
}

// arguments returns the receiver and the arguments as they are written: go/ssa packs variadic ones into a slice.
func arguments(call *ssa.CallCommon) (args []ssa.Value, isSpread bool) {
	if call.IsInvoke() {
		args = append(args, call.Value)
	}
	args = append(args, call.Args...)
	if !call.Signature().Variadic() {
		return args, false
	}
	switch last := args[len(args)-1].(type) {
	case *ssa.Const:
		return args[:len(args)-1], false
	case *ssa.Slice:
		if isVarargs(last.X) {
			return append(args[:len(args)-1], elements(last.X)...), false
		}
	}
	return args, true
}

func isVarargs(v ssa.Value) bool {
	array, ok := v.(*ssa.Alloc)
	return ok && array.Comment == "varargs"
}

// variadicCall returns the call for which store packs an argument, or nil.
func variadicCall(store *ssa.Store) ssa.Instruction {
	if element, ok := store.Addr.(*ssa.IndexAddr); ok && isVarargs(element.X) {
		for _, user := range *element.X.Referrers() {
			if slice, ok := user.(*ssa.Slice); ok && isUsed(slice) {
				return (*slice.Referrers())[0]
			}
		}
	}
	return nil
}

// elements returns the values that are stored into an array.
func elements(array ssa.Value) []ssa.Value {
	var values []ssa.Value
	for _, user := range *array.Referrers() {
		if element, ok := user.(*ssa.IndexAddr); ok {
			for _, user := range *element.Referrers() {
				if store, ok := user.(*ssa.Store); ok {
					values = append(values, store.Val)
				}
			}
		}
	}
	return values
}
