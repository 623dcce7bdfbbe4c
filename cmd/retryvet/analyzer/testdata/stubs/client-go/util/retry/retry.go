package retry

func OnError(_ any, _ func(error) bool, _ func() error) error { return nil }
