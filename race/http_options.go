package race

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"

	"github.com/retrylab/retrylab/race/internal/drive"
)

// httpConfig holds the options that are for a client alone.
type httpConfig struct {
	api drive.API
	// given names those that were passed, and problems says what was wrong with them.
	given    []string
	problems []error
}

func httpOption(name string, apply func(*drive.API) error) Option {
	return func(c *config) {
		c.http.given = append(c.http.given, name)
		if err := apply(&c.http.api); err != nil {
			c.http.problems = append(c.http.problems, fmt.Errorf("race.%s: %w", name, err))
		}
	}
}

// withDefaults fills in what no option has set.
func (c httpConfig) withDefaults() drive.API {
	api := c.api
	if api.Respond == nil {
		api.Respond = respondWithJSON(`{}`, `{"error":{"message":"the check failed this attempt"}}`)
	}
	if api.Asides == nil {
		api.Asides = http.NewServeMux()
	}
	if api.KeyHeaders == nil {
		api.KeyHeaders = []string{"Idempotency-Key", "X-Idempotency-Key"}
	}
	return api
}

// Aside has the handler answer requests that are no attempts, such as for a token or a
// region. The pattern is one of [http.ServeMux], such as "POST /token" or
// "login.example.com/". Pass it once for each pattern.
func Aside(pattern string, handler http.Handler) Option {
	return httpOption("Aside", func(api *drive.API) (err error) {
		if api.Asides == nil {
			api.Asides = http.NewServeMux()
		}
		defer func() {
			if refusal := recover(); refusal != nil { // ServeMux has no other way to refuse a pattern.
				err = fmt.Errorf("%v", refusal)
			}
		}()
		api.Asides.Handle(pattern, handler)
		return nil
	})
}

// Respond has a function write the reply to each attempt, for an API that needs headers,
// a body of its own shape, or another 2xx. The status is the one that the check has
// chosen, and is sent if the function writes none. The check adds its own Retry-After.
func Respond(respond func(w http.ResponseWriter, r *http.Request, status int)) Option {
	return httpOption("Respond", func(api *drive.API) error {
		api.ReadsBodies = true
		return setRespond(api, respond)
	})
}

// ResponseBodies is [Respond] for an API that needs only JSON of its own shape, with a
// 2xx and with any other status. A success is {} by default.
func ResponseBodies(success, failure string) Option {
	return httpOption("ResponseBodies", func(api *drive.API) error { return setRespond(api, respondWithJSON(success, failure)) })
}

func setRespond(api *drive.API, respond func(http.ResponseWriter, *http.Request, int)) error {
	switch {
	case respond == nil:
		return errors.New("the function is nil")
	case api.Respond != nil:
		return errors.New("an earlier Respond or ResponseBodies writes the replies already; pass only one")
	}
	api.Respond = respond
	return nil
}

func respondWithJSON(success, failure string) func(http.ResponseWriter, *http.Request, int) {
	return func(w http.ResponseWriter, _ *http.Request, status int) {
		body := failure
		if status/100 == 2 {
			body = success
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body) // It goes to a buffer.
	}
}

var headerName = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$") // RFC 9110, section 5.1

// KeyHeader names the header that carries the idempotency key, in place of
// Idempotency-Key and X-Idempotency-Key.
func KeyHeader(name string) Option {
	return httpOption("KeyHeader", func(api *drive.API) error {
		if !headerName.MatchString(name) {
			return fmt.Errorf("%q is not the name of a header", name)
		}
		api.KeyHeaders = append(api.KeyHeaders, name)
		return nil
	})
}

// SameBody says what may differ between the bodies of two attempts, such as a signature
// or a nonce. The function gets the first body and a later one, if that differs and is
// not empty, and reports whether they are the same request. It must not keep either.
func SameBody(same func(first, again []byte) bool) Option {
	return httpOption("SameBody", func(api *drive.API) error {
		if api.SameBody = same; same == nil {
			return errors.New("the function is nil")
		}
		return nil
	})
}
