// Package library describes the retry libraries whose loops cannot be read, because they work through interfaces.
// To teach retryvet another library, add a row to the table.
package library

import (
	"regexp"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/cmd/retryvet/internal/code"
)

// Retrier is a group of functions that call a callback until it works, and wait in between.
type Retrier struct {
	// Package is the import path without its major version.
	Package string
	// Funcs has their names, with spaces between.
	Funcs string
	// IsLast says that the callback is the last argument, and not the first function among them.
	IsLast bool
	// Polls says that the callback answers true when it is done. Otherwise it answers with a nil error.
	Polls bool
	// Context says how the function is given a context, if it has no parameter for one.
	Context Carrier
	// Giver is the function of the package that makes the wrapper or the option, or that has the parameter.
	Giver string
	// Final is the function of the package that marks an error as not to be retried.
	// Again is the one that marks it to be retried, where no other error is.
	Final, Again string
	// StopsAtCap says that its Backoff argument ends the retries as soon as the delay reaches Cap.
	StopsAtCap bool
}

// Carrier is the way in which a context gets to a library's wait.
type Carrier int

// The carriers.
const (
	Parameter Carrier = iota // as an argument; a function with no such parameter cannot be cancelled
	Wrapper                  // in a wrapper around the policy, which is the second argument
	Option                   // in an option, after the callback or in the call that made the receiver
	None                     // not at all, since its waits are meant to be short
)

// The import paths, without major versions.
const (
	Cenkalti   = "github.com/cenkalti/backoff"
	Avast      = "github.com/avast/retry-go"
	Sethvargo  = "github.com/sethvargo/go-retry"
	Kubernetes = "k8s.io/apimachinery/pkg/util/wait"
	ClientGo   = "k8s.io/client-go/util/retry"
)

var retriers = []Retrier{
	{Package: Cenkalti, Context: Wrapper, Giver: "WithContext", Final: "Permanent", Funcs: "Retry RetryWithData " +
		"RetryNotify RetryNotifyWithData RetryNotifyWithTimer RetryNotifyWithTimerAndData"},
	{Package: Avast, Context: Option, Giver: "Context", Final: "Unrecoverable", Funcs: "Do DoWithData"},
	{Package: Sethvargo, Again: "RetryableError", Funcs: "Do DoValue Constant Exponential Fibonacci"},
	{Package: Kubernetes, IsLast: true, Polls: true, StopsAtCap: true, Giver: "ExponentialBackoffWithContext",
		Funcs: "ExponentialBackoff ExponentialBackoffWithContext"},
	{Package: Kubernetes, IsLast: true, Polls: true, Giver: "PollUntilContextTimeout or PollUntilContextCancel",
		Funcs: "Poll PollImmediate PollInfinite PollImmediateInfinite " +
			"PollWithContext PollImmediateWithContext PollInfiniteWithContext PollImmediateInfiniteWithContext " +
			"PollUntilWithContext PollImmediateUntilWithContext PollUntilContextCancel PollUntilContextTimeout"},
	{Package: ClientGo, IsLast: true, Context: None, Funcs: "RetryOnConflict OnError"},
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// IsFrom reports whether step calls a function of the package, in any major version.
func IsFrom(step *code.Step, pkg string) bool {
	return step.Op == code.Call && strings.HasPrefix(step.Package, pkg) && majorVersion.ReplaceAllString(step.Package, "") == pkg
}

// Lookup returns the row for the function that step calls, or nil.
func Lookup(step *code.Step) *Retrier {
	for i, row := range retriers {
		if IsFrom(step, row.Package) && slices.Contains(strings.Fields(row.Funcs), step.Name) {
			return &retriers[i]
		}
	}
	return nil
}

// Has reports whether step calls into a package of the table. Rules know such calls by name.
func Has(step *code.Step) bool {
	return slices.ContainsFunc(retriers, func(row Retrier) bool { return IsFrom(step, row.Package) })
}

// TimeLimit is the field, and with "With" the option, that ends cenkalti's exponential backoff. Zero turns it off.
const TimeLimit = "MaxElapsedTime"

// AsksForDelay reports whether step asks a backoff for its next delay, to which the answer can be "stop".
func AsksForDelay(step *code.Step) bool {
	return step.IsMethod && (IsFrom(step, Cenkalti) && step.Name == "NextBackOff" || IsFrom(step, Sethvargo) && step.Name == "Next")
}

// AddsLimit reports whether step wraps a backoff in one that stops.
func AddsLimit(step *code.Step) bool {
	return Has(step) && (step.Name == "WithMaxRetries" || step.Name == "WithMaxDuration")
}

// HasTimeLimit reports whether step makes a backoff with a [TimeLimit] by default. From version 5 on there is none.
func HasTimeLimit(step *code.Step) bool {
	return IsFrom(step, Cenkalti) && step.Name == "NewExponentialBackOff" && step.Package <= Cenkalti+"/v4"
}
