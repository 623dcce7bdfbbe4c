package matrix

import (
	"errors"
	"fmt"
	"slices"

	"github.com/retrylab/retrylab/race"
)

// Surprises reports where a subject's verdicts differ from what is known of it.
// Each rule must pass or not apply, unless it is one of the subject's faults, or is
// listed as undecided. A strict rule is a choice and no fault, so it is not pinned.
func (m Matrix) Surprises(s Subject, undecided []string) error {
	var errs []error
	for _, f := range s.Faults {
		if got := s.Outcome(f.Rule); got != race.Fail {
			errs = append(errs, fmt.Errorf("%s is listed as a fault, but is now %s", f.Rule, got))
		}
	}
	for _, rule := range m.RulesWith(s, race.Fail, false) {
		if s.Fault(rule) == (Fault{}) {
			errs = append(errs, fmt.Errorf("%s fails; confirm it in the source, and list it in the adapter: %s",
				rule, s.Cells[rule].Seen))
		}
	}
	for _, rule := range m.RulesWith(s, race.Inconclusive, false) {
		if !slices.Contains(undecided, rule) {
			errs = append(errs, fmt.Errorf("%s is now undecided: %s", rule, s.Cells[rule].Seen))
		}
	}
	return errors.Join(errs...)
}
