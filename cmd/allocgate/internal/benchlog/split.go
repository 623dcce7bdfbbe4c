package benchlog

import "bytes"

// lineSplitter ends a line at LF, CRLF or CR. Unlike bufio.ScanLines it does not
// search a long line again after each read, which would take quadratic time.
type lineSplitter struct {
	searched int
	afterCR  bool
}

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if s.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, s.searched)
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		end := from + i
		s.searched, s.afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
	if atEOF && len(data) > start {
		s.searched = 0
		return len(data), data[start:], nil
	}
	s.searched = len(data)
	return 0, nil, nil
}
