// Package bench measures the executor beside the loops that people write by
// hand. It holds only benchmarks; run them with make bench.
package bench
