package specimen

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/retrylab/retrylab/race"
)

func (c Client) with(options ...race.Option) Client {
	c.Options = options
	return c
}

func (c Client) meant(intent race.Intent) Client { return c.with(race.Expect(intent)) }

func clientsWithIntent() []Client {
	statuses := func(codes ...int) (errs []error) {
		for _, code := range codes {
			errs = append(errs, race.Status(code))
		}
		return errs
	}
	return []Client{
		faultyClient("a-request-too-many", intended+"attempts").meant(race.Intent{Attempts: 2}),
		faultyClient("comes-back-too-soon", intended+"shortest-wait").meant(race.Intent{ShortestWait: time.Second}),
		faultyClient("comes-back-too-late", intended+"longest-wait").meant(race.Intent{LongestWait: baseDelay}),
		faultyClient("has-no-budget", intended+"budget").meant(race.Intent{Budget: time.Minute}),
		faultyClient("has-no-jitter", intended+"jitter").meant(race.Intent{Jitter: true}),
		faultyClient("408-not-retried", intended+"retries").meant(race.Intent{Retries: statuses(503, 408)}),
		faultyClient("501-retried", intended+"stops-on").meant(race.Intent{StopsOn: statuses(404, 501)}),
		faultyClient("long-poll-never-resets", intended+"resets-after").meant(race.Intent{ResetsAfter: time.Minute}),
		faultyClient("polls-once", intended+"consumer").meant(race.Intent{Consumer: true}),

		correctClient("all-as-intended", client(func(p *clientParts) { p.backoff = jitterOnTop }), unsafeRule).
			meant(race.Intent{
				Attempts: 3, ShortestWait: baseDelay, LongestWait: 1200 * time.Millisecond, Jitter: true,
				Retries: statuses(502, 429), StopsOn: statuses(404),
			}),
		correctClient("jittered-after-429-only", client(func(p *clientParts) { p.backoff = jitterOnTop },
			retrying(func(status int) bool { return status == http.StatusTooManyRequests })), unsafeRule).
			meant(race.Intent{Jitter: true, LongestWait: 1200 * time.Millisecond}),
		correctClient("retries-its-own-400", client(retrying(orAlso(http.StatusBadRequest))), unsafeRule).
			meant(race.Intent{Retries: statuses(400)}),
		correctClient("one-get", client(asGet, retrying(func(int) bool { return false })),
			"same-request", sameKey, unsafeRule, retryAfter, endsWait, afresh).meant(race.Intent{Attempts: 1}),
		correctClient("keeps-polling", keepsPolling, unsafeRule, stops).meant(race.Intent{Consumer: true}),
	}
}

func orAlso(extra int) func(int) bool {
	return func(status int) bool { return mayPass(status) || status == extra }
}

// keepsPolling has a new key for each request, as it should.
func keepsPolling(ctx context.Context, c *http.Client, url string) error {
	for {
		if err := client()(ctx, c, url); err != nil {
			return errors.Join(ctx.Err(), err)
		}
	}
}
