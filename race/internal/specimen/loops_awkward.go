package specimen

import (
	"context"
	"net"
	"sync"
	"time"
)

// awkwardLoops are correct, but use something that virtual time does not get on with.
func awkwardLoops() []Loop {
	return []Loop{
		{Name: "holds-a-mutex", Unsure: []string{share}, New: holdsMutex},
		{Name: "keeps-a-timer", Undecidable: true, New: keepsTimer},
		{Name: "starts-a-worker-on-first-use", New: startsWorker},
		{Name: "polls-the-clock", Undecidable: true, New: stateless(parts{wait: pollClock}.run)},
		{Name: "injected-clock", Undecidable: true, New: stateless(parts{wait: waitOnStoppedClock}.run)},
		{Name: "real-socket", Undecidable: true, New: stateless(listensMeanwhile)},
	}
}

func holdsMutex() loopFunc {
	var mu sync.Mutex
	return func(ctx context.Context, op opFunc) error {
		mu.Lock()
		defer mu.Unlock()
		return parts{}.run(ctx, op)
	}
}

func keepsTimer() loopFunc {
	var mu sync.Mutex
	var idle []*time.Timer
	take := func() (timer *time.Timer) {
		mu.Lock()
		defer mu.Unlock()
		if len(idle) == 0 {
			return time.NewTimer(time.Hour)
		}
		timer, idle = idle[0], idle[1:]
		return timer
	}
	return parts{wait: func(ctx context.Context, d time.Duration) error {
		timer := take()
		timer.Reset(d)
		timerWins(timer.C, ctx.Done())
		timer.Stop()
		mu.Lock()
		defer mu.Unlock()
		idle = append(idle, timer)
		return ctx.Err()
	}}.run
}

// lazyWorker stands for a metrics library, which starts its goroutine on first use.
func lazyWorker() func() chan<- string {
	return sync.OnceValue(func() chan<- string {
		events := make(chan string)
		go func() {
			for range events {
			}
		}()
		return events
	})
}

func startsWorker() loopFunc {
	events := lazyWorker()
	return func(ctx context.Context, op opFunc) error {
		events() <- "call"
		return parts{}.run(ctx, op)
	}
}

func pollClock(ctx context.Context, d time.Duration) error {
	for began := time.Now(); time.Since(began) < d && ctx.Err() == nil; {
	}
	return ctx.Err()
}

// waitOnStoppedClock waits as on a fake clock that no test advances.
func waitOnStoppedClock(ctx context.Context, _ time.Duration) error {
	timerWins(make(chan time.Time), ctx.Done())
	return ctx.Err()
}

func listensMeanwhile(ctx context.Context, op opFunc) error {
	socket, err := new(net.ListenConfig).ListenPacket(ctx, "udp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	var reader sync.WaitGroup
	defer reader.Wait()
	defer func() { _ = socket.Close() }()
	reader.Go(func() { _, _, _ = socket.ReadFrom(make([]byte, 1)) })
	return parts{}.run(ctx, op)
}
