package httprecord

import (
	"time"

	"github.com/retrylab/retrylab/race/internal/record"
)

// Client is the kind of subject that sends requests.
const Client record.Subject = "client"

// Experiments for clients only.
const (
	Replies      record.Experiment = "replies"       // each kind of failure, on new and reused connections
	OtherSuccess record.Experiment = "other-success" // a 2xx that is not 200
	FinalStatus  record.Experiment = "final-status"  // a status that the same request would get again
	ValidHint    record.Experiment = "valid-hint"    // a Retry-After that must be obeyed
	ElapsedHint  record.Experiment = "elapsed-hint"  // one that is zero, or in the past
	UnusableHint record.Experiment = "unusable-hint" // one that is malformed or huge
	NoHint       record.Experiment = "no-hint"       // the control for the last two
	// CancelAtResponse cancels just as the Transport hands over response N.
	CancelAtResponse record.Experiment = "cancel-at-response"
)

// HintRuns waits with a hint are all shorter than as many without, by chance, once in
// 2.7 million times.
const HintRuns = 12

// SoonestRetry returns the shortest first wait of a client that got no hint. One
// that then does not retry at all may cap a huge hint, but not skip the wait.
func SoonestRetry(withoutHint record.List) time.Duration {
	if !withoutHint.Any((*record.Series).Retried) {
		return time.Nanosecond
	}
	return record.WaitOf(1, withoutHint).Shortest
}

// ReplyOf returns the reply with which a client's series fails.
func ReplyOf(s *record.Series) Reply {
	reply, _ := s.Failure.(Reply)
	return reply
}
