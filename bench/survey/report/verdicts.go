package main

import (
	"github.com/retrylab/retrylab/bench/survey/matrix"
	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/race"
)

// Names returns the names of a matrix's subjects.
func (*results) Names(m matrix.Matrix) (names []string) {
	for _, s := range m.Subjects {
		names = append(names, s.Name)
	}
	return names
}

// Failing returns the subjects that break a rule.
func (*results) Failing(m matrix.Matrix, rule string) []matrix.Subject {
	return m.Only(func(s matrix.Subject) bool { return s.Outcome(rule) == race.Fail }).Subjects
}

// Breaking returns the names of the subjects that break a rule.
func (r *results) Breaking(m matrix.Matrix, rule string) []string {
	return r.Names(matrix.Matrix{Subjects: r.Failing(m, rule)})
}

// Faulty returns the names of the subjects that break any rule but a strict one.
func (r *results) Faulty(m matrix.Matrix) []string {
	return r.Names(m.Only(func(s matrix.Subject) bool { return m.RulesWith(s, race.Fail, false) != nil }))
}

// Sound returns the names of the subjects that Faulty leaves out.
func (r *results) Sound(m matrix.Matrix) []string {
	return r.Names(m.Only(func(s matrix.Subject) bool { return m.RulesWith(s, race.Fail, false) == nil }))
}

// Own returns the matrix of our own code.
func (*results) Own(m matrix.Matrix) matrix.Matrix {
	return m.Only(func(s matrix.Subject) bool { return s.Module == "" })
}

// standing is a subject's rules, by outcome.
type standing struct {
	matrix.Subject
	Passes, Breaks, Differs, Undecided, NotApplicable []string
}

// Standings sorts each subject's rules by outcome.
func (*results) Standings(m matrix.Matrix) (all []standing) {
	for _, s := range m.Subjects {
		with := func(o race.Outcome) []string { return append(m.RulesWith(s, o, false), m.RulesWith(s, o, true)...) }
		all = append(all, standing{
			Subject:       s,
			Passes:        with(race.Pass),
			Breaks:        m.RulesWith(s, race.Fail, false),
			Differs:       m.RulesWith(s, race.Fail, true),
			Undecided:     with(race.Inconclusive),
			NotApplicable: with(matrix.NotApplicable),
		})
	}
	return all
}

// score is how the checks did on code that was written to be faulty, or correct.
type score struct{ Faulty, Caught, Correct, Accused int }

// Score counts the catches.
func (*results) Score(catches []evidence.Catch) (s score) {
	for _, c := range catches {
		failed := min(len(c.CaughtBy), 1)
		if c.Breaks == "" {
			s.Correct, s.Accused = s.Correct+1, s.Accused+failed
		} else {
			s.Faulty, s.Caught = s.Faulty+1, s.Caught+failed
		}
	}
	return s
}
