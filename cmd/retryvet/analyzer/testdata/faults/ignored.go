package faults

import (
	"context"
	"time"
)

func ignoredAbove(ctx context.Context) {
	//retryvet:ignore the lock must be given back, even after a cancellation
	for try() != nil {
		time.Sleep(time.Second)
	}
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func ignoredInside(ctx context.Context) {
	for try() != nil {
		time.Sleep(time.Second) //retryvet:ignore a driver's reset takes this long
	}
}

func ignoredWithoutReason(ctx context.Context) {
	//retryvet:ignore
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: .*needs a reason`
	}
}

func ignoresOneRuleOfTwo(ctx context.Context) error {
	//retryvet:ignore no-wait-after-last the server needs the rest
	for range 3 {
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	return errBusy
}

func ignoresTwoRules(ctx context.Context) error {
	//retryvet:ignore no-wait-after-last,cancel-ends-wait the server needs the rest
	for range 3 {
		if try() == nil {
			return nil
		}
		time.Sleep(time.Second)
	}
	return errBusy
}

func givesARuleAndNoReason(ctx context.Context) {
	//retryvet:ignore cancel-ends-wait
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: .*needs a reason`
	}
}

func hasAReasonWithAHyphen(ctx context.Context) {
	//retryvet:ignore best-effort tidying up
	for try() != nil {
		time.Sleep(time.Second)
	}
}

func misspellsTheRule(ctx context.Context) {
	//retryvet:ignore cancel-ends-waits on purpose // want `^unused-ignore: there is no rule cancel-ends-waits`
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func spellsTheRuleAnotherWay(ctx context.Context) {
	//retryvet:ignore no-attempt-after-cancel/tie harmless // want `^unused-ignore: there is no rule no-attempt-after-cancel/tie`
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
	//retryvet:ignore [No_Wait_After_Last] on purpose // want `^unused-ignore: there is no rule`
	for try() != nil {
		time.Sleep(time.Second) // want `^cancel-ends-wait: `
	}
}

func ignoresWhatIsNotThere() {
	//retryvet:ignore sane-waits on purpose // want `^unused-ignore: there is no sane-waits finding`
	for try() != nil {
		time.Sleep(time.Second)
	}
	//retryvet:ignore the loop has gone // want `^unused-ignore: this directive silences nothing`
}

// A directive for a tie is needed when ties are asked for, so it is never called unused.
func ignoresTheTie(ctx context.Context) {
	//retryvet:ignore no-attempt-after-cancel one more attempt does no harm
	for try() != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

func ignoredRecursion(ctx context.Context) {
	if try() != nil {
		ignoredPartner(ctx)
	}
}

//retryvet:ignore cancel-ends-wait on purpose
func ignoredPartner(ctx context.Context) {
	time.Sleep(time.Second)
	ignoredRecursion(ctx)
}
