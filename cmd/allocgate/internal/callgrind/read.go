package callgrind

// With the options that Wrap gives it, callgrind writes parts like this one:
//
//	desc: Trigger: Client Request: 7     the label that the program gave the part
//	ob=/tmp/p.test                       the file that the addresses below are in
//	0x483d40 2                           this instruction ran twice
//	calls=2 0x484040                     two calls went to this address,
//	0x483d66 282                         from this one, and ran 282 instructions in all
//
// Its names of functions are not read: it guesses them from the stack pointer, which
// Go moves in ways that C does not.

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Address is that of an instruction in the program.
type Address = uint64

// SharedLibrary stands for every address outside the program's own file.
const SharedLibrary Address = 0

// Call is a call or a jump from one function into another.
type Call struct{ From, To Address }

// Counts is what ran in the parts that have one label.
type Counts struct {
	Executed map[Address]int64
	Calls    map[Call]int64 // the instructions that ran until the calls returned
}

func newCounts() Counts { return Counts{map[Address]int64{}, map[Call]int64{}} }

// Minus returns what c has more than other.
func (c Counts) Minus(other Counts) Counts {
	return Counts{minus(c.Executed, other.Executed), minus(c.Calls, other.Calls)}
}

func minus[K comparable](a, b map[K]int64) map[K]int64 {
	difference := make(map[K]int64, len(a))
	for key, n := range a {
		difference[key] = n
	}
	for key, n := range b {
		difference[key] -= n
	}
	return difference
}

// ReadDir returns, by label, the counts that a run of the program left in dir.
func ReadDir(dir, program string) (map[string]Counts, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	r := reader{program: filepath.Base(program), byLabel: map[string]Counts{}}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), outputPrefix) {
			continue
		}
		f, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(r.read(f), f.Close()); err != nil {
			return nil, fmt.Errorf("reading valgrind's output: %w", err)
		}
	}
	return r.byLabel, nil
}

type reader struct {
	program string
	byLabel map[string]Counts

	part                 Counts
	object, calledObject string
	called               string // the address that the next line calls, if it is a call
}

func (r *reader) read(file io.Reader) error {
	r.part, r.called = newCounts(), ""
	lines := bufio.NewReader(file)
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) { // A process that was killed may leave half a line.
			return nil
		}
		if err = cmp.Or(err, r.readLine(strings.TrimSpace(line))); err != nil {
			return fmt.Errorf("%.80q: %w", line, err)
		}
	}
}

func (r *reader) readLine(line string) error {
	if strings.HasPrefix(line, "0x") {
		return r.readCount(line)
	}
	if trigger, found := strings.CutPrefix(line, "desc: Trigger: "); found {
		r.startPart(trigger)
	}
	switch key, value, _ := strings.Cut(line, "="); key {
	case "ob":
		r.object = value
	case "cob":
		r.calledObject = value
	case "calls":
		_, r.called, _ = strings.Cut(value, " ")
	}
	return nil
}

func (r *reader) startPart(trigger string) {
	r.part = newCounts()
	label, labelled := strings.CutPrefix(trigger, "Client Request: ")
	if earlier, found := r.byLabel[label]; found {
		r.part = earlier
	} else if labelled {
		r.byLabel[label] = r.part
	}
}

func (r *reader) readCount(line string) error {
	position, count, _ := strings.Cut(line, " ")
	from, addressErr := r.address(r.object, position)
	unsigned, countErr := strconv.ParseUint(count, 10, 64)
	n := int64(unsigned)
	if r.called == "" {
		r.part.Executed[from] += n
		return cmp.Or(addressErr, countErr)
	}
	to, targetErr := r.address(cmp.Or(r.calledObject, r.object), r.called)
	r.part.Calls[Call{from, to}] += max(n, 0) // A call that was open when the counts were zeroed can wrap around.
	r.called, r.calledObject = "", ""
	return cmp.Or(addressErr, countErr, targetErr)
}

func (r *reader) address(object, text string) (Address, error) {
	if filepath.Base(object) != r.program {
		return SharedLibrary, nil
	}
	return strconv.ParseUint(text, 0, 64)
}
