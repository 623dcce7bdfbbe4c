package rules

import "github.com/retrylab/retrylab/race/internal/record"

// The rule as-intended has a part for each field of an intent. The driver knows little
// of them: each judge asks for the series that it needs, and is called again with them.

var failingRuns = needs(record.Intended, record.Sample, record.Endless)

var intentTable = []Rule{
	{
		Name: "as-intended/attempts", judge: attemptsAsIntended, Needs: failingRuns,
		stated: func(i record.Intent) bool { return i.Attempts != 0 },
		Holds:  "when all attempts fail, exactly as many are made as Intent.Attempts says",
		Fix: "look for a limit that counts retries and not attempts, a setting that never reaches the loop, " +
			"a default time limit, or a second loop inside or around this one",
	},
	{
		Name: "as-intended/shortest-wait", judge: shortestWaitAsIntended, Needs: failingRuns,
		stated: func(i record.Intent) bool { return i.ShortestWait != 0 },
		Holds:  "no wait is shorter than Intent.ShortestWait",
		Fix:    "apply the floor after the jitter, and look for a way to retry that skips the wait",
	},
	{
		Name: "as-intended/longest-wait", judge: longestWaitAsIntended, Needs: failingRuns,
		stated: func(i record.Intent) bool { return i.LongestWait != 0 },
		Holds:  "no wait is longer than Intent.LongestWait",
		Fix:    "apply the cap after the jitter, and see that the setting reaches the loop",
	},
	{
		Name: "as-intended/budget", judge: budgetAsIntended, Needs: failingRuns,
		stated: func(i record.Intent) bool { return i.Budget != 0 },
		Holds:  "no attempt starts later than Intent.Budget after the call",
		Fix: "read the clock, which counts the attempts' own time, and give up if the next wait would end past " +
			"the budget; or put the whole series under context.WithTimeout",
	},
	{
		Name: "as-intended/jitter", judge: jitterAsIntended, Needs: needs(record.Herd),
		stated: func(i record.Intent) bool { return i.Jitter },
		Holds:  "calls that fail together do not come back together",
		Fix: "add a random share of the wait, from the top-level functions of math/rand/v2; " +
			"a source with a fixed seed, or one in whole seconds, gives every call the same",
	},
	{
		Name: "as-intended/retries", judge: retriesAsIntended, Needs: needs(record.Intended),
		stated: func(i record.Intent) bool { return len(i.Retries) > 0 },
		Holds:  "each failure in Intent.Retries is retried",
		Fix:    "add it to those that are retried; match an error with errors.Is or errors.As, not with == or by its type",
	},
	{
		Name: "as-intended/stops-on", judge: stopsOnAsIntended, Needs: needs(record.Intended),
		stated: func(i record.Intent) bool { return len(i.StopsOn) > 0 },
		Holds:  "each failure in Intent.StopsOn ends the series at once, with an error",
		Fix:    "test for it after every attempt and before the wait; match an error with errors.Is or errors.As",
	},
	{
		Name: "as-intended/resets-after", judge: resetsAsIntended, Needs: failingRuns,
		stated: func(i record.Intent) bool { return i.ResetsAfter != 0 },
		Holds:  "after an attempt that lasted Intent.ResetsAfter, the backoff and any limit start afresh",
		Fix:    "time each attempt, and after a long one reset the delay and the count, before using either",
	},
	{
		Name: "as-intended/consumer", judge: consumerAsIntended, Needs: failingRuns,
		stated: func(i record.Intent) bool { return i.Consumer },
		Holds:  "a consumer goes on after a success, which resets its backoff",
		Fix:    "after a success, reset the delay and the count of failures, and continue",
	},
}
