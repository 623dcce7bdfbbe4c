package benchrun

import (
	"strings"
	"testing"
	"time"
)

func TestARoundFitsTheTimeout(t *testing.T) {
	p, in := &pair{runner: &runner{Options: Options{Timeout: 10 * time.Minute}}}, new(program)
	for _, pace := range []time.Duration{7 * time.Second, time.Microsecond, 400 * time.Millisecond, 400 * time.Millisecond} {
		b := new(benchmark)
		b.runOn(&leaf{program: in, pace: pace}, &leaf{program: in, pace: pace})
		p.benchmarks = append(p.benchmarks, b)
	}
	r := p.nextRound()
	if len(r.benchmarks) != 2 || r.benchmarks[0] != p.benchmarks[1] || p.benchmarks[3].Instructions.NotCounted != "" {
		t.Errorf("the round has %d benchmarks, want the second and the third, with the last left for later", len(r.benchmarks))
	}
	if why := p.benchmarks[0].Instructions.NotCounted; !strings.Contains(why, "takes 7s") || !strings.Contains(why, "-timeout of 10m") {
		t.Errorf("the slowest is not counted because %q", why)
	}
}
