module github.com/retrylab/retrylab/cmd/allocgate

go 1.26.0

tool golang.org/x/perf/cmd/benchstat

require (
	al.essio.dev/pkg/shellescape v1.6.1
	github.com/google/pprof v0.0.0-20261118010117-084b33a85f63
	golang.org/x/perf v0.0.0-20260908200009-22c9c6c9d4da
	golang.org/x/text v0.44.0
	pgregory.net/rapid v1.3.0
)

require github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794 // indirect
