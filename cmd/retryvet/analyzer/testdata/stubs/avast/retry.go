package retry

import "context"

type Option func()

func Do(func() error, ...Option) error { return nil }
func Attempts(uint) Option             { return nil }
func Context(context.Context) Option   { return nil }
func Unrecoverable(err error) error    { return err }
