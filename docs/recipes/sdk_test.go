package shop

import (
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/race"
)

func TestSDK(t *testing.T) {
	token := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "secret") })
	race.CheckHTTP(t, func(ctx context.Context, client *http.Client, _ string) error {
		return SDK{HTTP: client}.CreateParcel(ctx, "order 7") // It has its own https hosts.
	},
		race.Aside("POST login.example.com/token", token),
		race.Respond(func(w http.ResponseWriter, _ *http.Request, status int) {
			if status/100 == 2 {
				w.Header().Set("Location", "/parcels/7")
				w.WriteHeader(http.StatusCreated)
			}
		}),
		race.KeyHeader("Shop-Request-Id"),
		race.Expect(race.Intent{Attempts: 5, Retries: []error{race.Status(502)}, StopsOn: []error{race.Status(404)}}),
	)
}
