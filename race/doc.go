// Package race checks how a retry loop or a retrying HTTP client behaves under
// failure and cancellation, without touching its code or its timers.
//
// [Check] runs a loop in virtual time. It learns the loop's attempts and waits
// from control runs, then ends the context in attempts, in waits, and at the very
// instant that a wait is over. Neither -race nor goleak finds a loop that starts
// another attempt then. [CheckHTTP] does the like for a client, against a server in
// memory. [Observe] returns a loop's policy, for a test to pin.
//
// Virtual time stops while the code waits on a real socket, a held mutex, or a
// timer or channel made outside the call. Rules are then inconclusive, so build the
// client, the breaker and the like inside the function that is checked.
//
// A check runs the test binary again, with only the calling test, so TestMain and
// the test's code before the check run a second time. In a parallel test that
// child process does the whole check. In any other it only tries whether the code
// keeps a timer, a channel or a goroutine between calls, which would not survive
// virtual time, and does the check if so. [InProcess] turns the child off.
package race
