package race

import (
	"cmp"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/retrylab/retrylab/race/internal/drive"
	"github.com/retrylab/retrylab/race/internal/record"
	"github.com/retrylab/retrylab/race/internal/rules"
)

// check is one call of Check, Observe, CheckHTTP or their like.
type check struct {
	config
	subject drive.Subject
	// name is that of the subject's function, by which a child process finds this call.
	name  string
	rules []rules.Rule
}

// result is what a check found. It can cross from a child process, as JSON.
type result struct {
	Verdicts []Verdict
	// Policy is nil for a client, and for a loop that could not be driven. Hindrance then says why.
	Policy    *Policy
	Hindrance string
}

func newCheck(subject drive.Subject, name string, cfg config) check {
	leftOut := func(r rules.Rule) bool { return r.Strict && !cfg.strict || slices.Contains(cfg.except, r.Name) }
	return check{cfg, subject, name, slices.DeleteFunc(rules.For(subject.Kind), leftOut)}
}

func functionName[F Loop | Call](f F) string {
	return runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
}

// runHere drives the subject in this process, and judges the records.
func (c check) runHere(t *testing.T) result {
	cfg := drive.Config{Patience: c.patience, More: c.wanted}
	if c.subject.Kind == record.Loop {
		cfg.Needs = slices.Clone(policyNeeds)
	}
	for _, rule := range c.rules {
		cfg.Needs = append(cfg.Needs, rule.Needs...)
	}
	return c.judge(drive.Gather(t, c.subject, cfg))
}

// wanted returns the series that would settle what is still in doubt.
func (c check) wanted(e *record.Evidence) (batches []record.Batch) {
	for _, rule := range c.rules {
		batches = append(batches, rule.Judge(e).Wants...)
	}
	if c.subject.Kind == record.Loop {
		batches = append(batches, samplesForPolicy(e)...)
	}
	return batches
}

func (c check) judge(e *record.Evidence) (r result) {
	for _, rule := range c.rules {
		r.Verdicts = append(r.Verdicts, c.verdict(rule, rule.Judge(e)))
	}
	r.Hindrance = cmp.Or(e.Obstacle, rules.Hindrance(e.Subject, e.Series.Of(record.Long, record.Control)))
	if r.Hindrance == "" && e.Subject == record.Loop {
		r.Policy = policyOf(e.Series)
	}
	return r
}

// undecided is the result of a check that could not run at all.
func (c check) undecided(why string) result {
	return c.judge(&record.Evidence{Subject: c.subject.Kind, Obstacle: why})
}
