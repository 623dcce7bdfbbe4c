// Package bench measures the executor beside the loops that people write by
// hand, and how often such a loop starts a late attempt. It holds only
// benchmarks; run them with make bench and make late.
package bench
