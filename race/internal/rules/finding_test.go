package rules_test

import (
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

func TestFirstBreachIsTheExample(t *testing.T) {
	succeeded := play(record.Success).succeed()
	given := loop(long, succeeded.returns(noError), succeeded.wait(time.Second).returns(noError),
		succeeded.returns(lastError))
	rule := ruleFor(t, record.Loop, "stops-on-success")
	got := rule.Judge(&given.Evidence)
	fails("waited 1s").counting(2, 3).compare(t, rule, got)
	if got.Example != given.Series[2] {
		t.Errorf("got the example %+v", got.Example)
	}
}

func TestGravestFindingStands(t *testing.T) {
	limited := sends(unavailable, get, get)
	endless := func(failure httprecord.Reply) story {
		return play(record.Long).under(failure).retries(time.Second).succeed().returns(noError)
	}
	endsInWait := func(failure httprecord.Reply) story {
		return sends(failure, get, get).wait(time.Second).returns(lastError)
	}
	slowRuns := func(failure httprecord.Reply) []record.Batch {
		barely := record.Plan{Experiment: record.Slow, Failure: failure, AttemptTime: time.Nanosecond,
			SucceedAt: record.LongLoop, SlowAttempts: record.LongLoop}
		much := barely
		much.AttemptTime = 3 * time.Second
		return []record.Batch{{barely}, {much}}
	}

	checkRule(t, "no-wait-after-last", []example{
		{"none applies", client(endless(unavailable), endless(lost)), doesNotApply("has no last attempt")},
		{"a pass outranks that", client(limited, endless(lost)), passes},
		{"doubts outrank a pass, and all ask for series", client(limited, endsInWait(tooMany), endsInWait(lost)),
			undecided("may be a time budget").wanting(slowRuns(tooMany), slowRuns(lost))},
		{"a breach outranks a doubt, and asks for none",
			client(limited, endsInWait(tooMany), sends(lost, get).returns(noError)),
			fails("returned nil").withFix("return the last attempt's error").counting(1, 1)},
	})
}
