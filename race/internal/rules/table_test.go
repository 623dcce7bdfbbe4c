package rules_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// example is one row of a rule's table: this evidence gets that verdict.
type example struct {
	name  string
	given evidence
	want  verdict
}

// checkRule judges a part, or a whole rule by the first of its gravest parts.
func checkRule(t *testing.T, name string, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			outcome := func(r rules.Rule) rules.Outcome { return r.Judge(&e.given.Evidence).Outcome }
			parts := slices.DeleteFunc(rulesFor(e.given.Subject), func(r rules.Rule) bool { return !r.Is(name) })
			rule := slices.MaxFunc(parts, func(a, b rules.Rule) int { return cmp.Compare(outcome(a), outcome(b)) })
			e.want.compare(t, rule, rule.Judge(&e.given.Evidence))
		})
	}
}

func rulesFor(subject record.Subject) []rules.Rule {
	if subject == httprecord.Client {
		return rules.ForClient()
	}
	return rules.ForLoop()
}

func ruleFor(t *testing.T, subject record.Subject, name string) rules.Rule {
	t.Helper()
	all := rulesFor(subject)
	i := slices.IndexFunc(all, func(r rules.Rule) bool { return r.Is(name) })
	if i < 0 {
		t.Fatalf("a %s has no rule %s", subject, name)
	}
	return all[i]
}

// evidence builds a record.Evidence from stories. Each method returns a copy.
type evidence struct{ record.Evidence }

func loop(stories ...story) evidence { return gathered(record.Loop, stories) }

func client(stories ...story) evidence { return gathered(httprecord.Client, stories) }

// gathered takes the first two waits of each long series to have been probed.
func gathered(subject record.Subject, stories []story) evidence {
	e := evidence{record.Evidence{Subject: subject, Races: record.Races{Detector: true}, Samples: 2, StartsCounted: true}}
	e = e.and(stories...)
	e.Probed = map[record.Failure][]int{}
	for _, s := range e.Series.Of(record.Long) {
		e.Probed[s.Failure] = []int{1, 2}[:min(len(s.Waits()), 2)]
	}
	return e
}

func (e evidence) and(stories ...story) evidence {
	e.Series = slices.Clone(e.Series)
	for _, s := range stories {
		for range s.copies {
			series := s.series
			e.Series = append(e.Series, &series)
		}
	}
	return e
}

// probing says which of a loop's waits were probed.
func (e evidence) probing(waits ...int) evidence {
	e.Probed = map[record.Failure][]int{nil: waits}
	return e
}

func (e evidence) meant(intent record.Intent) evidence {
	e.Intent = intent
	return e
}

func (e evidence) with(edit func(*record.Evidence)) evidence {
	edit(&e.Evidence)
	return e
}

// verdict is what a finding must be like. Its texts are parts of the finding's.
type verdict struct {
	outcome        rules.Outcome
	what, fix      string
	broken, trials int // not compared if trials is zero
	wants          []record.Batch
}

var passes = verdict{outcome: rules.Pass}

func passesBut(what string) verdict { return verdict{outcome: rules.Pass, what: what} }

// fails expects the rule's usual fix, unless withFix follows.
func fails(what string) verdict { return verdict{outcome: rules.Fail, what: what} }

func undecided(why string) verdict { return verdict{outcome: rules.Undecided, what: why} }

func doesNotApply(why string) verdict { return verdict{outcome: rules.NotApplicable, what: why} }

var (
	notReached     = undecided("no series got that far")
	madeOneAttempt = undecided("race.Intent{Attempts: 1}")
	neverRetried   = undecided("retried after none of 503, 429 and a lost connection")
)

const deadlineFix = "treat a deadline like a cancel"

func (v verdict) withFix(fix string) verdict {
	v.fix = fix
	return v
}

func (v verdict) counting(broken, trials int) verdict {
	v.broken, v.trials = broken, trials
	return v
}

func (v verdict) wanting(batches ...[]record.Batch) verdict {
	v.wants = slices.Concat(batches...)
	return v
}

var outcomeNames = map[rules.Outcome]string{
	rules.NotApplicable: "not applicable", rules.Pass: "pass", rules.Undecided: "undecided", rules.Fail: "fail",
}

func (v verdict) compare(t *testing.T, rule rules.Rule, got rules.Finding) {
	t.Helper()
	if got.Outcome != v.outcome || !says(got.What, v.what) {
		t.Fatalf("got %s: %q\nwant %s: %q", outcomeNames[got.Outcome], got.What, outcomeNames[v.outcome], v.what)
	}
	if v.outcome == rules.Fail {
		v.fix = cmp.Or(v.fix, rule.Fix)
	}
	if !says(got.Fix, v.fix) {
		t.Errorf("got the fix %q, want %q", got.Fix, v.fix)
	}
	if v.trials > 0 && (got.Broken != v.broken || got.Trials != v.trials) {
		t.Errorf("got %d of %d broken, want %d of %d", got.Broken, got.Trials, v.broken, v.trials)
	}
	if !slices.EqualFunc(got.Wants, v.wants, slices.Equal) {
		t.Errorf("asks for %d batches, want %d:\ngot  %v\nwant %v", len(got.Wants), len(v.wants),
			got.Wants[:min(len(got.Wants), 2)], v.wants[:min(len(v.wants), 2)])
	}
	for _, batch := range got.Wants {
		if !batch[0].Is(rule.Needs...) && !batch[0].Is(record.Long, record.Control) {
			t.Fatalf("asks for %s, which is not among the rule's Needs", batch[0].Experiment)
		}
	}
}

// says reports whether the text has the part. With no part, it must be empty.
func says(text, part string) bool { return strings.Contains(text, part) && (part != "" || text == "") }
