package labelcall

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/retrylab/retrylab/internal/evidence"
	"github.com/retrylab/retrylab/leakcheck"
	"github.com/retrylab/retrylab/retry"
)

const (
	soakIntents   = 10_000
	faultyIntents = 1_000
	soakWorkers   = 16
)

type soakCase struct {
	intent  Intent
	ctx     context.Context
	replies [3]reply

	result Result
	err    error
	found  string // by a lookup, if Create gave no label
}

func newSoakCase(t *testing.T, i int, rng *rand.Rand) *soakCase {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	id := strconv.Itoa(i)
	c := &soakCase{intent: Intent{RequestID: id, ParcelID: "p" + id, IdempotencyKey: "k" + id}, ctx: ctx}
	for n := range c.replies {
		fault := reply{commit: rng.IntN(2) == 0} // The label may be stored before the fault.
		switch percent := rng.IntN(100); {
		case percent < 34:
			fault.status = http.StatusServiceUnavailable
		case percent < 44:
			fault.status = http.StatusRequestTimeout
		case percent < 52:
			fault.hangUp = cancel
		case percent < 60: // The connection drops.
		case percent < 72:
			fault = reply{status: http.StatusUnauthorized}
		default:
			fault = created
		}
		c.replies[n] = fault
	}
	return c
}

func soak(t *testing.T, intents int, tamper func(*Client)) (tally evidence.Soak) {
	rng := rand.New(rand.NewPCG(1, 1))
	cases := make([]*soakCase, intents)
	for i := range cases {
		cases[i] = newSoakCase(t, i, rng)
	}
	leakcheck.Verify(t, func() {
		server := startServer(func(id string, n int) reply {
			i, _ := strconv.Atoi(id)
			return cases[i].replies[min(n, 2)]
		})
		defer server.Close()
		client, openBodies := server.client()
		tamper(client)

		var wg sync.WaitGroup
		for w := range soakWorkers {
			wg.Go(func() {
				for i := w; i < intents; i += soakWorkers {
					cases[i].play(t, client)
				}
			})
		}
		wg.Wait()
		for _, c := range cases {
			c.count(server, &tally)
		}
		if n := openBodies.Load(); n != 0 {
			t.Errorf("%d response bodies are open", n)
		}
	}, leakcheck.OnlyLeft())
	return tally
}

func (c *soakCase) play(t *testing.T, client *Client) {
	if c.result, c.err = client.Create(c.ctx, c.intent); c.result.Label != "" {
		return
	}
	var err error
	if c.found, err = client.Lookup(t.Context(), c.intent); err != nil {
		t.Errorf("lookup: %v", err)
	}
}

func (c *soakCase) count(server *labelServer, tally *evidence.Soak) {
	posts, labels := server.seen(c.intent.RequestID)
	tally.Intents++
	tally.Posts += len(posts)
	tally.Labels += len(labels)
	tally.MostPosts = max(tally.MostPosts, len(posts))
	tally.Duplicates += max(len(labels)-1, 0)

	if errors.Is(c.err, ErrRejected) {
		tally.RejectedWithLabel += min(len(labels), 1)
	}

	sent := c.replies[:min(len(posts), 3)]
	countFaults(sent, tally)
	endedAsScripted := len(sent) > 0 && c.countEnd(sent, len(labels) > 0, tally)
	knowsItsLabel := c.result.Label+c.found == strings.Join(labels, ",")
	if !endedAsScripted || !knowsItsLabel || c.result.Attempts != len(posts) {
		tally.Disagreements++
	}
}

func countFaults(sent []reply, tally *evidence.Soak) {
	for _, r := range sent {
		switch {
		case r.hangUp != nil:
			tally.HungUp++
		case r.status == 0:
			tally.Dropped++
		case r.status == http.StatusServiceUnavailable:
			tally.Refused++
		case r.status == http.StatusRequestTimeout:
			tally.TimedOut++
		case r.status == http.StatusUnauthorized:
			tally.Denied++
		}
	}
}

// countEnd counts how the script ended, and reports whether Create said the same.
func (c *soakCase) countEnd(sent []reply, hasLabel bool, tally *evidence.Soak) bool {
	toldToLookUp := c.err == nil && c.result.Decision.Action == retry.ActionLookup
	switch last := sent[len(sent)-1]; {
	case last.hangUp != nil:
		tally.Cancelled++
		if hasLabel {
			tally.CancelledWithLabel++
		}
		return errors.Is(c.err, context.Canceled) && c.result.Decision == retry.RetryDecision{}
	case last.status == 0:
		tally.LookedUp++
		return toldToLookUp
	case last.status == http.StatusUnauthorized && len(sent) == 1:
		tally.Rejected++
		return errors.Is(c.err, ErrRejected)
	case last.status == http.StatusUnauthorized:
		tally.LookedUp++
		if hasLabel {
			tally.DeniedWithLabel++
		}
		return toldToLookUp
	case last.status == http.StatusCreated:
		tally.Created++
		return c.err == nil && c.result.Label != ""
	}
	tally.Exhausted++
	return errors.Is(c.err, retry.ErrAttemptsExhausted) && len(sent) == 3
}

func soakFailure(s evidence.Soak) error {
	rarest := min(s.Created, s.LookedUp, s.Exhausted, s.Rejected, s.CancelledWithLabel, s.DeniedWithLabel, s.TimedOut)
	switch {
	case s.RejectedWithLabel > 0:
		return fmt.Errorf("a rejected intent has a label: %+v", s)
	case s.Duplicates > 0 || s.Disagreements > 0 || s.MostPosts > 3:
		return fmt.Errorf("the client and the server disagree: %+v", s)
	case rarest < s.Intents/50:
		return fmt.Errorf("an outcome was hardly exercised: %+v", s)
	}
	return nil
}

func takeTimeoutAsFinal(c *Client) {
	transport := c.Transport
	c.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		resp, err := transport.RoundTrip(req)
		if err == nil && resp.StatusCode == http.StatusRequestTimeout {
			resp.StatusCode = http.StatusBadRequest
		}
		return resp, err
	})
}

func changeKeyEachAttempt(c *Client) {
	var posts atomic.Int64
	transport := c.Transport
	c.Transport = roundTripper(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		req.Header.Set("Idempotency-Key", strconv.FormatInt(posts.Add(1), 10))
		return transport.RoundTrip(req)
	})
}

func TestSoak(t *testing.T) {
	tally := soak(t, soakIntents, func(*Client) {})
	if err := soakFailure(tally); err != nil {
		t.Error(err)
	}

	faulty := soak(t, faultyIntents, changeKeyEachAttempt)
	if soakFailure(faulty) == nil || faulty.Duplicates == 0 {
		t.Errorf("a client that changes its key got through: %+v", faulty)
	}
	tally.FaultyIntents, tally.FaultyDuplicates = faulty.Intents, faulty.Duplicates
	t.Logf("%+v", tally)
	evidence.Save(t, tally)
}

func TestSoakCatchesAFalseRejection(t *testing.T) {
	if tally := soak(t, faultyIntents, takeTimeoutAsFinal); soakFailure(tally) == nil || tally.RejectedWithLabel == 0 {
		t.Errorf("a client that takes 408 as final got through: %+v", tally)
	}
}
