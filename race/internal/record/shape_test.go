package record

import (
	"reflect"
	"testing"
	"time"
)

// run is a series whose attempts start at these times.
func run(starts ...time.Duration) *Series { return &Series{Attempts: failedAt(starts...)} }

func TestWaitOf(t *testing.T) {
	for _, c := range []struct {
		name   string
		series List
		want   Wait
	}{
		{"the same each time", List{run(0, 1, 3), run(0, 1, 3)},
			Wait{Shortest: 2, Longest: 2, Begins: 1, Punctual: true}},
		{"with jitter", List{run(0, 1, 6), run(0, 1, 3)}, Wait{Shortest: 2, Longest: 5, Begins: 1}},
		{"after one with jitter", List{run(0, 1, 3), run(0, 4, 6)}, Wait{Shortest: 2, Longest: 2, Begins: 4}},
		{"one series stops short", List{run(0, 9), run(0, 1, 3)},
			Wait{Shortest: 2, Longest: 2, Begins: 1, Punctual: true}},
		{"all stop short", List{run(0, 9)}, Wait{}},
		{"over a year", List{run(0, 0, 5*Year)}, Wait{Shortest: Year, Longest: Year, Punctual: true}},
	} {
		c.want.N = 2
		if got := WaitOf(2, c.series); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestShapeOf(t *testing.T) {
	panicked := &Series{Attempts: failedAt(0), Trouble: Panicked}
	wait1 := []Wait{{N: 1, Shortest: 1, Longest: 1, Punctual: true}}
	for _, c := range []struct {
		name     string
		probed   []int
		controls List
		want     Shape
	}{
		{"two attempts", []int{1}, List{run(0, 1)}, Shape{Reach: 2, Waits: wait1, Fewest: 2, Most: 2}},
		{"many count as one past the reach", []int{1}, List{run(0, 1, 2), run(0, 1, 2, 3, 4)},
			Shape{Reach: 2, Waits: wait1, Fewest: 3, Most: 3}},
		{"a limit that varies", []int{1}, List{run(0, 1), run()}, Shape{Reach: 2, Waits: wait1, Fewest: 0, Most: 2}},
		{"a panic is no limit", []int{1}, List{run(0, 1), panicked}, Shape{Reach: 2, Waits: wait1, Fewest: 2, Most: 2}},
		{"a delayed start", nil, List{run(7), run(5)}, Shape{Reach: 1, FirstAttempt: 7, Fewest: 1, Most: 1}},
	} {
		if got := ShapeOf(c.probed, c.controls); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestLongestWait(t *testing.T) {
	if got := (Shape{Waits: []Wait{{Longest: 2}, {Longest: 5}, {Longest: 3}}}).LongestWait(); got != 5 {
		t.Errorf("got %v", got)
	}
}

func TestWouldRetry(t *testing.T) {
	for _, c := range []struct {
		name         string
		shape        Shape
		sureAttempts int
	}{
		{"a steady limit", Shape{Fewest: 6, Most: 6}, 6},
		{"a limit that varies may be lower still", Shape{Fewest: 6, Most: 9}, 3},
		{"no control run", ShapeOf([]int{1, 2}, nil), 0},
	} {
		for failures := range 10 {
			if got := c.shape.WouldRetry(failures); got != (failures < c.sureAttempts) {
				t.Errorf("%s: after %d failures, got %t", c.name, failures, got)
			}
		}
	}
}
