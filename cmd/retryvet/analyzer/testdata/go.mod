module example

go 1.26

require (
	github.com/avast/retry-go/v4 v4.0.0
	github.com/cenkalti/backoff/v4 v4.0.0
	github.com/sethvargo/go-retry v0.0.0
	k8s.io/apimachinery v0.0.0
	k8s.io/client-go v0.0.0
)

// retryvet knows these libraries by name, so their signatures are enough.
replace (
	github.com/avast/retry-go/v4 => ./stubs/avast
	github.com/cenkalti/backoff/v4 => ./stubs/cenkalti
	github.com/sethvargo/go-retry => ./stubs/sethvargo
	k8s.io/apimachinery => ./stubs/apimachinery
	k8s.io/client-go => ./stubs/client-go
)
