// Package code holds a function as plain data: a list of steps, taken from its SSA form.
//
// go/ssa's own values point into the type checker, so they cannot be handed from one package's
// analysis to the next. Steps can, and so a helper is read in the same way wherever it is declared.
//
//	if try() != nil {        0 Join
//		time.Sleep(d)        1 Call try
//	}                        2 Binary != of 1 and nil
//	                         3 Branch on 2, to 4 or 5
//	                         4 Choice 0, to 6
//	                         5 Choice 1, to 7
//	                         6 Call time.Sleep
//	                         7 Return
//
// There are no φ-nodes. A value that depends on the way taken is a variable, with a Store on each way in.
package code

import (
	"go/token"
	"slices"
)

// Func is a function, a method or a function literal.
type Func struct {
	// Name is unique in the program, as in "(*net/http.Client).Do".
	Name            string
	Params, Results []Kind
	// Steps starts with the entry. Of another package's functions, only helpers have any.
	Steps []Step
	// IsLiteral says that it is written inside another function, and IsVariadic that its last parameter has dots.
	IsLiteral, IsVariadic bool
	// IsLoopBody says that go/ssa made this function from the body of a range over a function.
	IsLoopBody bool
	// Assigns has the indexes of the captured variables that a literal writes to.
	Assigns []int
	Summary
}

// Summary is what a caller may know of a function without reading it. Package summary fills it in.
type Summary struct {
	Role Role
	// Cycle names the functions that call each other in a circle with this one, by the first of them.
	Cycle string
	// Waits says that it may wait for a timer, itself or in what it calls.
	Waits bool
	// Blocks says that it may wait for a channel.
	Blocks bool
	// HoldsContext says that it has a context, perhaps one from a field or a captured variable.
	HoldsContext bool
	// ReadsContext says that it asks whether a context has ended.
	ReadsContext bool
	// Detaches says that it returns a context that its caller cannot end.
	Detaches bool
	// MakesError says that it always returns a new error.
	MakesError bool
	// IsRemote says that it dials, or makes an HTTP request.
	IsRemote bool
	// TouchesBody says that it may close, replace or keep the body of a request or response.
	TouchesBody bool
	// Sends has the indexes of the requests and readers among its parameters that it sends as they are.
	Sends []int
}

// Role says whether a caller's analysis follows a call into the function.
type Role uint8

// The roles.
const (
	Opaque   Role = iota // it does work of its own, and may be what a retry attempts
	Helper               // it only waits, computes, or looks at an error or a context
	Repeater             // it calls a function that it is given, again and again
)

// Op is what a step does.
type Op uint8

// The operations. "In" is [Step.In].
const (
	Unknown  Op = iota // computes something from In that no rule cares about
	Const              // is Number, or else zero or nil; a string is its length
	Param              // is parameter Index
	Captured           // is the address of captured variable Index
	Global             // is the address of a package's variable
	Local              // is the address of a new variable; if it is assigned only once, In has the value
	Field              // is the address of a field of In[0]
	Load               // reads from the address In[0]
	Store              // writes In[1] to the address In[0]
	Convert            // is In[0], perhaps as another type
	Binary             // applies Token to In[0] and In[1]
	Unary              // applies Token to In[0]
	Assert             // asserts the type of In[0]
	List               // is a new array or slice of Index elements, of which In are set
	Element            // is an element of the list or map In[0], or its address
	Closure            // is Func as a value, with the captured variables In
	Extract            // is result Index of In[0]
	Call               // calls Func, or the value Via, with In
	Go                 // is a Call on a new goroutine
	Defer              // is a Call for later
	Receive            // receives from In[0]
	Send               // sends In[1] on In[0]
	Select             // goes to the Choice for one of the channels In, or to one more for default
	Branch             // goes to Choice 0 if In[0] is true, and else to Choice 1
	Choice             // starts way Index out of the Branch or Select In[0]
	Join               // starts a block, which go/ssa calls Name
	Return             // returns In
	Panic              // ends the function or the program
)

// Step is one instruction, and the value that it gives.
type Step struct {
	Op Op
	Type
	// In has the steps whose values it uses, and To those that can come next.
	In, To []int
	// Name is that of a variable, a field or a callee, with no package or receiver.
	Name string
	// FullName is a callee's or a global's, as in "time.Sleep". A call of a function value has none.
	FullName string
	Token    token.Token
	Index    int
	Number   Number
	// Setting is what the package shows of the values of a parameter, a field or a global.
	Setting Setting
	// IsRepeated says that the step is in a loop of its function.
	IsRepeated bool
	// IsSend marks the Choice of a select's case that sends.
	IsSend bool
	// Pos is unset in another package's function, and in steps that have no text.
	Pos token.Pos
	CallInfo
}

// Number is a constant's value.
type Number struct {
	Int     int64
	Float   float64
	IsFloat bool
	// Checksum tells strings of one length apart. It is 0 for one that is computed.
	Checksum uint32
}

// Setting is what is known of the numbers that are given to a parameter, a field or a global.
type Setting struct {
	// IsFixed says that it is only ever given constants, of which Most is the largest.
	IsFixed bool
	Most    Number
	// MayBeUnset says that it is an exported field to which its package gives no default and no check.
	MayBeUnset bool
}

// Calls reports whether the step is a call of one of the named functions.
func (s *Step) Calls(fullNames ...string) bool {
	return s.Op == Call && slices.Contains(fullNames, s.FullName)
}

// IsComparison reports whether the step is ==, !=, <, <=, > or >=.
func (s *Step) IsComparison() bool {
	return s.Op == Binary && s.Token.Precedence() == token.EQL.Precedence()
}

// IsZero reports whether the step is the constant 0, "", false or nil.
func (s *Step) IsZero() bool { return s.Op == Const && s.Number.Int == 0 && s.Number.Float == 0 }

// Origin follows step i back through conversions, and through variables that are assigned once.
func (f *Func) Origin(i int) *Step {
	switch step := &f.Steps[i]; {
	case step.Op == Convert, step.Op == Local && len(step.In) == 1:
		return f.Origin(step.In[0])
	case step.Op == Load && f.Steps[step.In[0]].Op == Local && len(f.Steps[step.In[0]].In) == 1:
		return f.Origin(step.In[0])
	default:
		return step
	}
}

// Has reports whether any step satisfies is.
func (f *Func) Has(is func(*Step) bool) bool {
	for i := range f.Steps {
		if is(&f.Steps[i]) {
			return true
		}
	}
	return false
}
