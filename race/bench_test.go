package race_test

import "testing"

// BenchmarkCheck times a whole check as a user meets it: from the start of a test
// binary. A check takes a *testing.T, which a benchmark does not have.
func BenchmarkCheck(b *testing.B) {
	for _, c := range []struct {
		name, test, specimen string
		fails                bool
	}{
		{"ordinary-loop", "TestAloneChecks", "jittered", false},
		{"loop-with-intent", "TestAloneChecks", "all-as-intended", false},
		{"endless-loop", "TestAloneChecks", "endless-jittered", false},
		{"hardest-tie", "TestAloneChecks", "no-check-jittered-on-derived-context", true},
		{"http-client", "TestAloneChecksHTTP", "keyed-post", false},
		{"http-client-with-intent", "TestAloneChecksHTTP", "all-as-intended", false},
		{"endless-http-client", "TestAloneChecksHTTP", "endless", false},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if out, failed := runAlone(b.Context(), c.test, c.specimen, "-test.v=false"); failed != c.fails {
					b.Fatalf("failed is %v, with\n%s", failed, out)
				}
			}
		})
	}
}
