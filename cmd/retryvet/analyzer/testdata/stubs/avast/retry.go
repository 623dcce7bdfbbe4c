package retry

import "context"

type Option func()

func Do(func() error, ...Option) error { return nil }
func Attempts(uint) Option             { return nil }
func Context(context.Context) Option   { return nil }
func Unrecoverable(err error) error    { return err }

type Retrier struct{}

func New(...Option) *Retrier           { return nil }
func (*Retrier) Do(func() error) error { return nil }
