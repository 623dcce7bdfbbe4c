module example.com/shop

go 1.26.0

require (
	github.com/hashicorp/go-retryablehttp v0.7.8
	github.com/retrylab/retrylab v0.0.0
	google.golang.org/grpc v1.86.0
)

require (
	github.com/hashicorp/go-cleanhttp v0.5.2 // indirect
	golang.org/x/sys v0.48.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260921155816-b14227669459 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace github.com/retrylab/retrylab => ../..
