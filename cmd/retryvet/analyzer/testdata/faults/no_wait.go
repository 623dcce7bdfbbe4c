package faults

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// These have neither a wait nor a limit.

func redials(address string) net.Conn {
	for {
		conn, err := net.Dial("tcp", address) // want `^sane-waits: when this fails it is tried again at once`
		if err == nil {
			return conn
		}
		log.Print(err)
	}
}

func recursesAtOnce(ctx context.Context) error {
	if err := tryWith(ctx); err != nil { // want `^sane-waits: when this fails`
		return recursesAtOnce(ctx)
	}
	return nil
}

func skipsItsWaitAfterAFailure(ctx context.Context, look func(context.Context) (bool, error)) error {
	for {
		isDone, err := look(ctx) // want `^sane-waits: when this fails`
		if err != nil {
			continue
		}
		if isDone {
			return nil
		}
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

func consumes(ctx context.Context, receive func(context.Context) (string, error), handle func(string)) {
	for ctx.Err() == nil {
		message, err := receive(ctx) // want `^sane-waits: when this fails`
		if err != nil {
			log.Print(err)
			continue
		}
		handle(message)
	}
}

func asksABusyServerAgain(url string) (*http.Response, error) {
	for {
		resp, err := http.Get(url) // want `^sane-waits: when this fails`
		if err != nil || resp.StatusCode != http.StatusServiceUnavailable {
			return resp, err
		}
		resp.Body.Close()
	}
}

// These have no wait either, and are correct.

func readsToTheEnd(r io.Reader, buffer []byte) {
	for {
		if _, err := r.Read(buffer); err == io.EOF {
			return
		}
	}
}

func swapsUntilItWins(ctx context.Context) error {
	for {
		if err := tryWith(ctx); !errors.Is(err, errBusy) {
			return err
		}
	}
}

func goesOnAfterASignal(call func() error) error {
	for {
		if err := call(); err != syscall.EINTR {
			return err
		}
	}
}

func singlesOutAnErrorByItsText(ctx context.Context) error {
	for {
		if err := tryWith(ctx); err == nil || !strings.Contains(err.Error(), "conflict") {
			return err
		}
	}
}

func triesEachMirror(mirrors []string) (net.Conn, error) {
	for _, mirror := range mirrors {
		if conn, err := net.Dial("tcp", mirror); err == nil {
			return conn, nil
		}
	}
	return nil, errBusy
}

func findsAnUnusedName(ctx context.Context, create func(context.Context, string) error) {
	for n := 0; create(ctx, strconv.Itoa(n)) != nil; n++ {
	}
}

func findsARandomName(ctx context.Context, create func(context.Context, string) error, pick func() string) {
	for create(ctx, pick()) != nil {
	}
}

func makesALocalFile(name string) {
	for os.Mkdir(name, 0o700) != nil {
	}
}

func worksThroughAQueue(jobs []func() error) {
	for len(jobs) > 0 {
		next := jobs[0]
		if jobs = jobs[1:]; next() != nil {
			log.Print("failed")
		}
	}
}

func waitsIfToldTo(delay time.Duration) {
	for try() != nil {
		if delay > 0 {
			time.Sleep(delay)
		}
	}
}

func waitsForASignal(changed *sync.Cond) {
	for try() != nil {
		changed.Wait()
	}
}

func waitsOnALimiter(ctx context.Context, limiter interface{ Take(context.Context) }) {
	for tryWith(ctx) != nil {
		limiter.Take(ctx)
	}
}

func hasADeadline(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for ctx.Err() == nil && tryWith(ctx) != nil {
	}
}

func looksAtTheClock(deadline time.Time) {
	for time.Now().Before(deadline) && try() != nil {
	}
}

func dialsPatiently() error {
	time.Sleep(time.Second)
	_, err := net.Dial("tcp", "localhost:1")
	return err
}

func leavesTheWaitToTheAttempt() {
	for dialsPatiently() != nil {
	}
}

func followsRedirects(url string) (*http.Response, error) {
	for {
		resp, err := http.Get(url)
		if err != nil || resp.StatusCode != http.StatusFound {
			return resp, err
		}
		resp.Body.Close()
	}
}

func runsWhileMoreIsPending(ctx context.Context, pending map[string]bool) {
	for pending["job"] {
		if err := tryWith(ctx); err != nil {
			log.Print(err)
		}
	}
}

func take() (string, error) { return os.Hostname() }

func mendsEachItem(ctx context.Context, mend func(context.Context, string) error) {
	for {
		item, err := take()
		if err != nil {
			return
		}
		if mend(ctx, item) != nil {
			log.Print("beyond repair")
		}
	}
}

func handlesEachMessage(ctx context.Context, next func() (string, error), handle func(context.Context, *pageRequest) error) {
	for {
		if text, _ := next(); text != "" && handle(ctx, &pageRequest{token: text}) != nil {
			log.Print("dropped")
		}
	}
}
