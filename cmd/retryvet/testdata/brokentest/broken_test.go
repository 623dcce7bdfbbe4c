package brokentest

var _ = missing
