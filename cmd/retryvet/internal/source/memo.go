package source

// Memo keeps the answers to a question that is asked of the same thing on many paths.
// The zero Memo is ready for use.
type Memo[K comparable, V any] struct{ answers map[K]V }

// Get calls compute the first time that it sees key. If compute asks about key again,
// as it does of a recursive function, the answer is the zero value.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	answer, isKnown := m.answers[key]
	if isKnown {
		return answer
	}
	if m.answers == nil {
		m.answers = map[K]V{}
	}
	m.answers[key] = answer
	answer = compute()
	m.answers[key] = answer
	return answer
}
