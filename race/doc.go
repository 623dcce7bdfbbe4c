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
// timer or channel made outside the call. Rules are then undecided, which fails the
// test, so build the client, the breaker and the like inside the function that is
// checked.
//
// Checks run in the test's own process, one at a time. Each first calls the code on
// the real clock, up to its first wait, so that what it makes on first use and keeps
// still works after the check.
package race
