package alone_test

var _ = missing
