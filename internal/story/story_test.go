package story

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStoryThatDidNotHappenIsAnError(t *testing.T) {
	idle := Impl{New: func(time.Duration) Loop {
		return func(context.Context, func(context.Context) error) error { return nil }
	}}
	synctest.Test(t, func(t *testing.T) {
		for _, s := range All() {
			ctx, cancel := s.Context()
			if err := s.Series(ctx, Pooled())(); err != nil {
				t.Error(err)
			}
			if s.Series(ctx, idle)() == nil {
				t.Errorf("%s accepted a loop that does nothing", s.Name)
			}
			cancel()
		}
	})
}

func ExampleStory_Series() {
	firstTry := All()[0]
	fmt.Println(firstTry.Name, firstTry.Series(context.Background(), Pooled())())
	// Output: first-try <nil>
}
