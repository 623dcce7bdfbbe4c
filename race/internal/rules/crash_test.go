package rules_test

import (
	"testing"

	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

func TestReadCrash(t *testing.T) {
	const (
		earlier  = "=== RUN   TestLoop\n    the log says panic: no\n"
		inBubble = "\n\ngoroutine 9 [running, synctest bubble 1]:\nmain.work()"
		outside  = "\n\ngoroutine 1 [running]:\nmain.main()"
	)
	for _, c := range []struct {
		name, text string
		bySubject  bool
	}{
		{"a panic in the bubble", "panic: nil map" + inBubble + outside, true},
		{"a panic outside it", "panic: test timed out" + outside + inBubble, false},
		{"a panic because of it", "panic: send on synctest channel from outside bubble" + inBubble, false},
		{"a fatal error", "fatal error: out of memory" + inBubble, false},
		{"a panic with no stack", "panic: nil map", false},
	} {
		if got, want := rules.ReadCrash(earlier+c.text),
			(rules.Crash{Text: c.text, BySubject: c.bySubject}); got != want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, want)
		}
	}
	if got := rules.ReadCrash(earlier); got != (rules.Crash{Text: earlier}) {
		t.Errorf("with no message from the runtime, got %+v", got)
	}
}

func TestOnlyTheLoopsOwnCrashBreaksARule(t *testing.T) {
	for _, rule := range rules.For(record.Loop) {
		if _, broken := rule.JudgeCrash(rules.Crash{Text: "signal: killed"}); broken {
			t.Errorf("a crash from elsewhere breaks %s", rule.Name)
		}
		got, broken := rule.JudgeCrash(rules.Crash{Text: "panic: nil map", BySubject: true})
		if broken != (rule.Name == rules.SaneWaits) {
			t.Fatalf("%s: got broken %t", rule.Name, broken)
		}
		if broken {
			fails("a goroutine that the loop started panics").withFix("see the stack").compare(t, rule, got)
		}
	}
}
