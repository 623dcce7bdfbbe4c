package faults

import (
	"context"
	"time"
)

func chainsItsTimeouts(ctx context.Context) (err error) {
	for range 3 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second) // want `^attempt-starts-afresh: this context is derived`
		err = tryWith(ctx)
		if cancel(); err == nil {
			break
		}
	}
	return err
}

func chainsThemByRecursion(ctx context.Context, left int) error {
	ctx, cancel := context.WithDeadline(ctx, time.Now().Add(time.Second)) // want `^attempt-starts-afresh: this context is derived`
	defer cancel()
	if err := tryWith(ctx); err == nil || left == 0 {
		return err
	}
	return chainsThemByRecursion(ctx, left-1)
}

func chainsThemInACallback(ctx context.Context) error {
	return upTo(3, func() error {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second) // want `^attempt-starts-afresh: this context is derived`
		defer cancel()
		return tryWith(ctx)
	})
}

func pilesUpItsPages() (all []string, err error) {
	err = upTo(3, func() error {
		items, _, err := page("")
		if err != nil {
			return err
		}
		all = append(all, items...) // want `^attempt-starts-afresh: .* left in all;`
		return try()
	})
	return all, err
}

type tally struct{ total int }

type rows interface {
	Next() bool
	Scan(...any) error
	Err() error
}

func (t *tally) addsToAField(query func() rows) error {
	return upTo(3, func() error {
		rows := query()
		for rows.Next() {
			var n int
			if err := rows.Scan(&n); err != nil {
				return err
			}
			t.total += n // want `^attempt-starts-afresh: .* left in total;`
		}
		return rows.Err()
	})
}

// These are correct.

func setsOneTimeoutForAll(ctx context.Context) (err error) {
	for range 3 {
		if _, ok := ctx.Deadline(); !ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Minute)
			defer cancel()
		}
		if err = tryWith(ctx); err == nil {
			break
		}
	}
	return err
}

func setsItInTheFirstRound(ctx context.Context) (err error) {
	for i := range 3 {
		if i == 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Minute)
			defer cancel()
		}
		if err = tryWith(ctx); err == nil {
			break
		}
	}
	return err
}

func truncatesFirst() (all []string, err error) {
	err = upTo(3, func() error {
		all = all[:0]
		items, _, _ := page("")
		all = append(all, items...)
		return try()
	})
	return all, err
}

func addsOnlyWhenDone() (all []string, err error) {
	err = upTo(3, func() error {
		items, _, err := page("")
		if err != nil {
			return err
		}
		all = append(all, items...)
		return nil
	})
	return all, err
}

func resumesAtItsCursor() (all []string, err error) {
	token := ""
	err = upTo(3, func() error {
		for {
			items, next, err := page(token)
			if err != nil {
				return err
			}
			if all, token = append(all, items...), next; next == "" {
				return nil
			}
		}
	})
	return all, err
}

func skipsWhatItHasSeen(seen map[string]bool) (all []string, err error) {
	err = upTo(3, func() error {
		if state, _ := status(); !seen[state] {
			seen[state], all = true, append(all, state)
		}
		return try()
	})
	return all, err
}

func keepsARecordOfItsRuns() (errs []error, times []time.Time, runs int) {
	_ = upTo(3, func() error {
		runs++
		times = append(times, time.Now())
		err := try()
		errs = append(errs, err)
		return err
	})
	return errs, times, runs
}

func each(items []string, visit func(string) error) error {
	for _, item := range items {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func isCalledForEachItem(items []string) (states []string, err error) {
	err = each(items, func(string) error {
		state, err := status()
		states = append(states, state)
		return err
	})
	return states, err
}

func chainsWhatItHasCancelled(ctx context.Context) (err error) {
	for range 3 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx) // want `^attempt-starts-afresh: this context is derived`
		err = tryWith(ctx)
		if cancel(); err == nil {
			break
		}
	}
	return err
}

func buildsItsBatchAgain(items []string, commit func([]string) error) error {
	var batch []string
	return upTo(3, func() error {
		for _, item := range items {
			batch = append(batch, item+"!") // want `^attempt-starts-afresh: .* left in batch;`
		}
		return commit(batch)
	})
}

func pilesUpInAVisitor(list func(visit func(string)) error) (first, second []string) {
	_ = upTo(3, func() error {
		return list(func(name string) { first = append(first, name) }) // want `^attempt-starts-afresh: .* left in first;`
	})
	_ = upTo(3, func() error {
		second = nil
		return list(func(name string) { second = append(second, name) })
	})
	return first, second
}
