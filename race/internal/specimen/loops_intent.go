package specimen

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"time"

	"github.com/retrylab/retrylab/race"
)

// These loops are right or wrong only beside what they are meant to do.

const intended = "as-intended/"

func (l Loop) meant(intent race.Intent) Loop {
	l.Options = []race.Option{race.Expect(intent)}
	return l
}

func loopsWithIntent() []Loop {
	eof, denied := []error{io.ErrUnexpectedEOF}, []error{fs.ErrPermission}
	isEOF := func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }
	daemon := race.Intent{Attempts: race.Unlimited, ResetsAfter: time.Minute}
	consumer, budget := race.Intent{Consumer: true}, race.Intent{Budget: 10 * time.Second}
	noRetryRules := []string{"no-attempt-after-cancel", endsWait, afresh}

	return []Loop{
		fault("one-attempt-too-many", intended+"attempts", parts{limit: 4}.run).meant(race.Intent{Attempts: 3}),
		fault("one-attempt-too-few", intended+"attempts", parts{limit: 2}.run).meant(race.Intent{Attempts: 3}),
		fault("nested-retries", intended+"attempts", around(parts{}.run, parts{}.run)).meant(race.Intent{Attempts: 3}),
		fault("hidden-time-limit", intended+"attempts", timeBudget).meant(race.Intent{Attempts: race.Unlimited}),
		fault("jitter-under-the-floor", intended+"shortest-wait", parts{delay: fullJitter}.run).
			meant(race.Intent{ShortestWait: baseDelay / 2}),
		fault("jitter-over-the-cap", intended+"longest-wait", parts{limit: 12, delay: jitterOnTop}.run).
			meant(race.Intent{LongestWait: 30 * time.Second}),
		fault("budget-counts-only-waits", intended+"budget", parts{limit: 10, delay: fixed(time.Second)}.run).meant(budget),
		fault("budget-does-not-look-ahead", intended+"budget", withinTenSeconds(0)).meant(budget),
		fault("no-jitter", intended+"jitter", parts{}.run).meant(race.Intent{Jitter: true}),
		fault("jitter-seeded-by-the-second", intended+"jitter", seededBy(time.Time.Unix)).meant(race.Intent{Jitter: true}),
		fault("jitter-of-nanoseconds", intended+"jitter",
			parts{delay: func(int) time.Duration { return time.Second + rand.N[time.Duration](1000) }}.run).
			meant(race.Intent{Jitter: true}),
		fault("knows-only-the-bare-error", intended+"retries",
			parts{again: func(err error) bool { return err == io.ErrUnexpectedEOF }}.run). //nolint:errorlint // The fault.
			meant(race.Intent{Retries: eof}),
		fault("one-error-not-retried", intended+"retries", parts{again: isEOF}.run).
			meant(race.Intent{Retries: []error{io.ErrUnexpectedEOF, io.ErrClosedPipe}}),
		fault("final-error-retried", intended+"stops-on", parts{}.run).meant(race.Intent{StopsOn: denied}),
		fault("classifies-only-the-first-error", intended+"stops-on", classifiesOnce).meant(race.Intent{StopsOn: denied}),
		fault("backoff-never-resets", intended+"resets-after", session{}.run).meant(daemon),
		fault("limit-never-resets", intended+"resets-after", session{limit: 20, resetsDelay: true}.run).
			meant(race.Intent{ResetsAfter: time.Minute}),
		fault("consumer-stops", intended+"consumer", parts{}.run).meant(consumer),
		fault("consumer-never-resets", intended+"consumer", session{consumes: true}.run).meant(consumer),
		fault("consumer-sleeps-after-success", endsWait, pollsWithSleep).meant(consumer),

		control("all-as-intended", parts{limit: 12, delay: jitterOnTop, again: isEOF}.run).meant(race.Intent{
			Attempts: 12, ShortestWait: baseDelay, LongestWait: 31 * time.Second, Jitter: true, Retries: eof, StopsOn: denied,
		}),
		control("one-attempt", parts{limit: 1}.run, noRetryRules...).meant(race.Intent{Attempts: 1}),
		control("jitter-seeded-by-the-nanosecond", seededBy(time.Time.UnixNano)).meant(race.Intent{Jitter: true}),
		control("budget-looks-ahead", withinTenSeconds(3*time.Second)).meant(budget),
		control("budget-by-context", timeBudget).meant(race.Intent{Budget: time.Second}),
		control("reconnects", session{resetsDelay: true, resetsCount: true}.run, noLast).meant(daemon),
		control("reconnects-with-limit-and-jitter", session{limit: 9, resetsDelay: true, resetsCount: true, jitter: true}.run).
			meant(race.Intent{Attempts: 9, ResetsAfter: time.Minute}),
		control("consumer", session{consumes: true, resetsDelay: true, resetsCount: true}.run, stops, noLast).meant(consumer),
	}
}

func jitterOnTop(n int) time.Duration { return cappedDoubling(n) + rand.N(time.Second) }

func seededBy(seed func(time.Time) int64) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		source := rand.New(rand.NewPCG(uint64(seed(time.Now())), 0))
		return parts{delay: func(int) time.Duration { return time.Duration(1 + source.Int64N(1e9)) }}.run(ctx, op)
	}
}

// withinTenSeconds waits 3 s at a time, and gives up when less than lookAhead is left.
func withinTenSeconds(lookAhead time.Duration) loopFunc {
	return func(ctx context.Context, op opFunc) error {
		began := time.Now()
		inTime := func(error) bool { return time.Since(began)+lookAhead <= 10*time.Second }
		return parts{limit: -1, delay: fixed(3 * time.Second), again: inTime}.run(ctx, op)
	}
}

func classifiesOnce(ctx context.Context, op opFunc) error {
	var first error
	return parts{again: func(err error) bool {
		if first == nil {
			first = err
		}
		return !errors.Is(first, fs.ErrPermission)
	}}.run(ctx, op)
}

// session is a loop whose attempts can be healthy: by lasting a minute, or for one that
// consumes, by succeeding.
type session struct {
	limit                                      int // 0: none
	consumes, resetsDelay, resetsCount, jitter bool
}

func (s session) run(ctx context.Context, op opFunc) error {
	for step, failures := 0, 0; ctx.Err() == nil; {
		began := time.Now()
		err := op(ctx)
		if err == nil && !s.consumes {
			return nil
		}
		healthy := err == nil || time.Since(began) >= time.Minute
		if healthy && s.resetsDelay {
			step = 0
		}
		if healthy && s.resetsCount {
			failures = 0
		}
		if err == nil {
			continue
		}
		if step, failures = step+1, failures+1; failures == s.limit {
			return errors.Join(ctx.Err(), err)
		}
		delay := cappedDoubling(step)
		if s.jitter {
			delay = fullJitter(step)
		}
		_ = checkedWait(ctx, delay) // The loop's condition looks at ctx.
	}
	if s.consumes {
		return nil
	}
	return ctx.Err()
}

func pollsWithSleep(ctx context.Context, op opFunc) error {
	for (parts{}).run(ctx, op) == nil {
		time.Sleep(100 * time.Millisecond)
	}
	return errors.Join(ctx.Err(), errors.New("polling stopped"))
}
