package race

import (
	"context"
	"slices"
	"strings"

	"github.com/retrylab/retrylab/internal/goroutines"
)

const (
	ticksOfPatience = 20
	ticksAfterAHang = 3 // The loop has had the benefit of the doubt.
	mostStalls      = 3 // Each costs real time, and leaves a goroutine behind.
)

// watch returns when the batch is over, or has made no progress for too long.
func (l *lab) watch(batch []*series, reusable <-chan bool) {
	for ticks, idle, attemptsBefore := 0, 0, 0; idle < l.stallTicks; ticks++ {
		select {
		case ok := <-reusable:
			if !ok {
				l.closeBubble(l.cfg.patience / 10)
			}
			return
		case <-l.ticker.C:
		}
		l.ticks++
		attempts := 0
		for _, s := range batch {
			s.locked(func(r *record) {
				attempts += len(r.attempts)
				r.hurried = ticks > 2*ticksOfPatience
			})
		}
		if idle++; attempts != attemptsBefore {
			idle, attemptsBefore = 0, attempts
		}
	}

	l.abandon(batch)
}

func (l *lab) abandon(batch []*series) {
	stacks, t := stacksIn(l.bubble.id, nil), stalled
	inBubble := slices.DeleteFunc(goroutines.All(), func(g goroutines.Stack) bool { return g.Bubble != l.bubble.id })
	if slices.ContainsFunc(inBubble, isBusy) {
		t = spinning
	}
	// A select that is not durable has a channel from outside, such as a client's
	// "closed". The loop may be right, and only its timer cannot fire.
	if len(l.records) == 0 && t == stalled && (strings.Contains(stacks, " [select, ") || strings.Contains(stacks, " [IO wait, ")) {
		l.obstacle = "virtual time stopped, because the loop waits on a real socket, or selects on a channel or timer made outside the call; " +
			"build what it waits on inside the Loop function\n" + stacks
	}
	for _, s := range batch {
		s.abandonStalled(t, stacks)
	}
	l.hung[batch[0].snapshot().experiment] = true
	l.closeBubble(0)
	l.stallTicks, l.stallsLeft = ticksAfterAHang, l.stallsLeft-1
	useOneProcessor()
}

// abandonStalled is called from outside the bubble, so it cannot touch the
// series' context or read its clock.
func (s *series) abandonStalled(t trouble, stacks string) {
	s.locked(func(r *record) {
		s.abandoned = true
		switch {
		case r.returned:
			r.left = stacks
		case r.trouble == "":
			if r.is(deadlineInAttempt, deadlineInWait) && !r.ended {
				// The deadline is all that sets this series apart from a control run.
				r.noteEnd(r.after, context.DeadlineExceeded)
			}
			r.trouble, r.troubleAt, r.stack = t, max(s.clock, r.lastAttemptEnd(), r.endedAt), stacks
		}
	})
}
