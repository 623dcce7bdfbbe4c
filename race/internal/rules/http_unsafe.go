package rules

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// A client should not repeat a request that is not idempotent, unless it knows that
// the first was never applied (RFC 9110, section 9.2.2). After 429 and 503 it knows.
// After a lost connection, a timeout, 500, 502 or 504, the server may have done the work.

func afterLoss(r httprecord.Reply) bool { return r.Lost }

func afterUnclearStatus(r httprecord.Reply) bool {
	return slices.Contains([]int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout}, r.Status)
}

func noUnsafeRepeat(inDoubt func(httprecord.Reply) bool) judge {
	return func(v view) Finding {
		leftInDoubt := hasExchange(func(e httprecord.Exchange) bool { return inDoubt(e.Reply) })
		return v.judgeUnsafeRepeats(leftInDoubt, func(r retry) string {
			return when(inDoubt(r.before.Reply), fmt.Sprint("after ", r.before.Reply)).what
		})
	}
}

func noUnsafeRepeatWhenLate(v view) Finding {
	late := func(s *record.Series) bool { return s.SlowAttempts > 0 && attempted(s) }
	return v.judgeUnsafeRepeats(late, func(r retry) string {
		return when(!r.series.SawOut(r.n-1), "though the server had the one before, and was still working on it").what
	})
}

// judgeUnsafeRepeats examines the chosen series. The doubt is empty if there is none.
func (v view) judgeUnsafeRepeats(chosen func(*record.Series) bool, doubt func(retry) string) Finding {
	repeats := eachRetry(func(r retry) breach {
		// A new condition, from a fresh read, would let the request be applied again.
		unguarded := isUnsafe(r.before) || mayChangeTwice(r.before) && conditionOf(r.this) != conditionOf(r.before)
		sentAgain := r.this.Method == r.before.Method && r.this.Unsent == ""
		return when(unguarded && sentAgain && doubt(r) != "",
			fmt.Sprintf("attempt %d sent a %s with no idempotency key again, %s", r.n, r.this.Method, doubt(r)))
	})
	f := tally(v.series.Where(chosen), repeats)
	if f.Outcome != Fail && !v.series.Any(hasExchange(isUnsafe)) {
		return notApplicable("the request is no POST or PATCH, or it has an idempotency key or a condition")
	}
	return f
}

// isUnsafe reports whether applying the request twice can differ from applying it once.
func isUnsafe(e httprecord.Exchange) bool { return mayChangeTwice(e) && conditionOf(e) == "" }

func mayChangeTwice(e httprecord.Exchange) bool {
	return e.Key == "" && (e.Method == http.MethodPost || e.Method == http.MethodPatch)
}

// conditionOf returns a precondition that applying the request makes false (RFC 9110,
// section 13.1; RFC 5789, section 2). "If-Match: *" stays true, and so is none.
func conditionOf(e httprecord.Exchange) string {
	switch tag := e.Header.Get("If-Match"); {
	case tag != "" && tag != "*":
		return tag
	case e.Header.Get("If-None-Match") == "*":
		return "*"
	case tag == "":
		return e.Header.Get("If-Unmodified-Since") // Beside If-Match, a server ignores it.
	}
	return ""
}
