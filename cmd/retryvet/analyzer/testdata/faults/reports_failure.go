package faults

import (
	"cmp"
	"errors"
	"fmt"
)

type Settings struct {
	Tries, Rounds int
	WithDefault   int
	Checked       int
	Tagged        int `default:"3"`
	hidden        int
}

func NewSettings() Settings { return Settings{WithDefault: 3} }

func (s Settings) Validate() error {
	if s.Checked < 1 {
		return errors.New("want one attempt at least")
	}
	return nil
}

func (s *Settings) triesNothing() (err error) {
	for i := 0; i < s.Tries; i++ { // want `^reports-failure: if Tries is left at 0`
		if err = try(); err == nil {
			return nil
		}
	}
	return err
}

func (s *Settings) triesNothingForAResult() (string, error) {
	var last error
	rounds := s.Rounds
	for range rounds { // want `^reports-failure: if Rounds is left at 0`
		state, err := status()
		if err == nil {
			return state, nil
		}
		last = err
	}
	return "", last
}

func upTo(tries int, op func() error) (err error) {
	for range tries {
		if err = op(); err == nil {
			break
		}
	}
	return err
}

func (s *Settings) triesNothingInAHelper() error {
	return upTo(s.Tries, try) // want `^reports-failure: if Tries is left at 0`
}

// These are correct.

func (s *Settings) hasADefault() error       { return upTo(s.WithDefault, try) }
func (s *Settings) isChecked() error         { return upTo(s.Checked, try) }
func (s *Settings) hasATag() error           { return upTo(s.Tagged, try) }
func (s *Settings) isNotTheUsers() error     { return upTo(s.hidden, try) }
func (s *Settings) hasAFallback() error      { return upTo(cmp.Or(s.Tries, 3), try) }
func (s *Settings) countsRetriesOnly() error { return upTo(s.Tries+1, try) }

func (s *Settings) failsAllTheSame() (err error) {
	for i := 0; i < s.Tries; i++ {
		if err = try(); err == nil {
			return nil
		}
	}
	return fmt.Errorf("gave up: %w", err)
}

func (s *Settings) triesOnceFirst() error {
	err := try()
	for i := 0; i < s.Tries && err != nil; i++ {
		err = try()
	}
	return err
}

func (s *Settings) triesOnceAfterwards() error {
	for i := 0; i < s.Tries; i++ {
		if try() == nil {
			return nil
		}
	}
	return try()
}

func (s *Settings) joinsNoErrors() error {
	var errs []error
	for range s.Tries { // want `^reports-failure: `
		err := try()
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
