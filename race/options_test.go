package race

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/race/internal/httprecord"
	"github.com/retrylab/retrylab/race/internal/record"
)

// listError cannot be compared with ==.
type listError []string

func (listError) Error() string { return "a list" }

func TestWrongOptionsAreNamed(t *testing.T) {
	expect := func(i Intent) []Option { return []Option{Expect(i)} }
	respond := Respond(func(http.ResponseWriter, *http.Request, int) {})
	for _, c := range []struct {
		opts         []Option
		loop, client string // the error for each; "=" is the loop's
	}{
		{nil, "", ""},
		{[]Option{Conclusive(), Except("cancel-ends-wait", "as-intended/jitter")}, "", ""},
		{[]Option{Patience(0)}, "must be positive", "="},
		{[]Option{Except("tie")}, `Except("tie") names no rule`, "="},
		{[]Option{Except("retry-after")}, "names no rule of a loop", ""},
		{[]Option{Except("sane-waits/no-hang")}, "", "names no rule of a client, and no part of one; they are as-intended/attempts, "},
		{[]Option{Strict()}, "", "Strict does nothing for a client"},

		{[]Option{respond}, "Respond does nothing for a loop", ""},
		{[]Option{respond, ResponseBodies("{}", "{}")}, "does nothing", "pass only one"},
		{[]Option{Respond(nil)}, "does nothing", "race.Respond: the function is nil"},
		{[]Option{SameBody(nil)}, "SameBody does nothing", "race.SameBody: the function is nil"},
		{[]Option{KeyHeader("Request Id")}, "KeyHeader does nothing", "not the name of a header"},
		{[]Option{Aside("token", http.NotFoundHandler())}, "Aside does nothing", `race.Aside: parsing "token"`},
		{[]Option{Aside("/token", nil)}, "does nothing", "nil handler"},

		{expect(Intent{}), "no field is set", "="},
		{append(expect(Intent{Attempts: 2}), Expect(Intent{Jitter: true})), "given twice", "="},
		{expect(Intent{Attempts: -2}), "Attempts is -2", "="},
		{expect(Intent{Attempts: 1 << 30}), "it takes 1 to 20000", "="},
		{expect(Intent{Budget: -1}), "from 0 to a year", "="},
		{expect(Intent{Attempts: 1, Jitter: true}), "there is no retry", "="},
		{expect(Intent{ShortestWait: 2, LongestWait: 1}), "is longer than LongestWait", "="},
		{expect(Intent{ShortestWait: 1, LongestWait: 1, Jitter: true}), "no room for Jitter", "="},
		{expect(Intent{Attempts: Unlimited, Budget: 1}), "set only Budget", "="},
		{expect(Intent{Attempts: 4, ShortestWait: time.Second, Budget: 3 * time.Second}), "", ""},
		{expect(Intent{Attempts: 5, ShortestWait: time.Second, Budget: 3 * time.Second}), "4 wait(s) of", "="},
		{expect(Intent{Retries: []error{nil}}), "Retries[0] is nil", "="},
		{expect(Intent{Retries: []error{io.EOF}}), "", `Retries[0] is "EOF"`},
		{expect(Intent{Retries: []error{listError{}}, StopsOn: []error{listError{"a"}}}), "", "give a race.Status"},
		{expect(Intent{Retries: []error{fmt.Errorf("x: %w", io.EOF)}, StopsOn: []error{io.EOF}}), "in both", "Status"},
		{expect(Intent{Retries: []error{io.EOF}, StopsOn: []error{fmt.Errorf("final: %w", io.EOF)}}), "", "Status"},
		{expect(Intent{Retries: []error{Status(503)}, StopsOn: []error{Status(503)}}), "is for race.CheckHTTP", "in both"},
		{expect(Intent{StopsOn: []error{Status(200)}}), "is a race.Status", "from 300 to 599"},
	} {
		if c.client == "=" {
			c.client = c.loop
		}
		_, loopErr := newLoopCheck(func(context.Context, func(context.Context) error) error { return nil }, configure(c.opts))
		_, clientErr := newClientCheck(func(context.Context, *http.Client, string) error { return nil }, configure(c.opts))
		for _, pair := range []struct {
			got  error
			want string
		}{{loopErr, c.loop}, {clientErr, c.client}} {
			if (pair.got == nil) != (pair.want == "") || !strings.Contains(fmt.Sprint(pair.got), pair.want) {
				t.Errorf("got %v, want %q", pair.got, pair.want)
			}
		}
	}
}

func TestIntentAsSource(t *testing.T) {
	got := sourceOf(record.Intent{
		Attempts: Unlimited, ShortestWait: 1500 * time.Millisecond, LongestWait: time.Minute, Jitter: true,
		Retries: []record.Failure{httprecord.Reply{Status: 503}, httprecord.Reply{Status: 429}},
	}, record.Intent{})
	want := `race.Expect(race.Intent{
	Attempts:     race.Unlimited,
	ShortestWait: 1500 * time.Millisecond,
	LongestWait:  time.Minute,
	Jitter:       true,
	Retries:      []error{race.Status(503), race.Status(429)},
})`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
