package race

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Intent says what a loop or a client is meant to do, where good ones differ. Pass it
// to [Expect]. A field that is left zero says nothing.
type Intent struct {
	// Attempts is how many are made when all fail, nested retries counted, or
	// [Unlimited]. With 1, the rules about retries do not apply.
	Attempts int
	// Every wait lies between ShortestWait and LongestWait, jitter included. A wait
	// that a server's Retry-After asks for need not.
	ShortestWait, LongestWait time.Duration
	// Budget is how long after the call an attempt may still start, whether attempts
	// are quick or slow.
	Budget time.Duration
	// Jitter says that calls which fail together do not come back together.
	Jitter bool
	// Retries lists errors that are retried, bare or wrapped. For a client, each is a
	// [Status]. The other rules fail attempts with the first.
	Retries []error
	// StopsOn lists errors that end the series at once, bare or wrapped, on a first or
	// a later attempt. The caller must get an error.
	StopsOn []error
	// ResetsAfter is for a loop that reconnects: after an attempt that lasted so long,
	// the backoff and any limit start afresh.
	ResetsAfter time.Duration
	// Consumer says that the loop goes on after a success until its context ends, and
	// that a success resets its backoff and any limit. It may then return nil.
	Consumer bool
}

// Unlimited is the [Intent.Attempts] of code that never gives up.
const Unlimited = record.Unlimited

// Expect adds the rule as-intended, with a part for each field of the intent that is
// set, such as "as-intended/longest-wait".
func Expect(intent Intent) Option {
	return func(c *config) { c.intents = append(c.intents, intent) }
}

// Status stands for a reply with that code, from 300 to 599, in the [Intent] of a client.
func Status(code int) error { return status(code) }

type status int

func (s status) Error() string { return fmt.Sprintf("status %d", int(s)) }

// recorded returns the intent as the rules read it. failuresOf returns the ways in which
// attempts are failed for one of its errors.
func (i Intent) recorded(failuresOf func(error) ([]record.Failure, error)) (record.Intent, error) {
	var problems []error
	failures := func(field string, errs []error) (all []record.Failure) {
		for n, err := range errs {
			if err == nil {
				problems = append(problems, fmt.Errorf("%s[%d] is nil", field, n))
				continue
			}
			forms, problem := failuresOf(err)
			if problem != nil {
				problems = append(problems, fmt.Errorf("%s[%d] %w", field, n, problem))
			}
			all = append(all, forms...)
		}
		return all
	}
	r := record.Intent{
		Attempts: i.Attempts, ShortestWait: i.ShortestWait, LongestWait: i.LongestWait, Budget: i.Budget, Jitter: i.Jitter,
		Retries: failures("Retries", i.Retries), StopsOn: failures("StopsOn", i.StopsOn),
		ResetsAfter: i.ResetsAfter, Consumer: i.Consumer,
	}
	if len(problems) > 0 {
		return r, problems[0]
	}
	if why := i.contradiction(); why != "" {
		return r, errors.New(why)
	}
	return r, nil
}

// contradiction says why no code could be held to the intent, if that is so.
func (i Intent) contradiction() string {
	durations := []time.Duration{i.ShortestWait, i.LongestWait, i.Budget, i.ResetsAfter}
	aboutRetries := i.ShortestWait != 0 || i.LongestWait != 0 || i.Jitter || len(i.Retries) > 0 || i.ResetsAfter != 0
	for _, retried := range i.Retries {
		if slices.ContainsFunc(i.StopsOn, func(final error) bool { return errors.Is(retried, final) }) {
			return fmt.Sprintf("%q is in both Retries and StopsOn", retried)
		}
	}
	switch {
	case i.Attempts == 0 && !aboutRetries && i.Budget == 0 && len(i.StopsOn) == 0 && !i.Consumer:
		return "no field is set"
	case i.Attempts < Unlimited || i.Attempts > record.HighestLimit:
		return fmt.Sprintf("Attempts is %d; it takes 1 to %d, or race.Unlimited", i.Attempts, record.HighestLimit)
	case slices.Min(durations) < 0 || slices.Max(durations) > record.Year:
		return "ShortestWait, LongestWait, Budget and ResetsAfter each take a time from 0 to a year"
	case i.Attempts == 1 && aboutRetries:
		return "Attempts is 1, so there is no retry for ShortestWait, LongestWait, Jitter, Retries or ResetsAfter to describe"
	case i.LongestWait > 0 && i.ShortestWait > i.LongestWait:
		return fmt.Sprintf("ShortestWait, %v, is longer than LongestWait, %v", i.ShortestWait, i.LongestWait)
	case i.Jitter && i.LongestWait > 0 && i.ShortestWait == i.LongestWait:
		return "ShortestWait equals LongestWait, which leaves no room for Jitter"
	case i.Budget > 0 && (i.Attempts == Unlimited || i.Consumer):
		return "a Budget ends the attempts, and Unlimited or Consumer says that nothing does; " +
			"for a limit by time alone, set only Budget"
	case i.Budget > 0 && i.ShortestWait > i.Budget/time.Duration(max(i.Attempts-1, 1)):
		return fmt.Sprintf("%d wait(s) of ShortestWait, %v, do not fit in the Budget of %v",
			max(i.Attempts-1, 1), i.ShortestWait, i.Budget)
	}
	return ""
}
