// Package subject is what BenchmarkSpeed gates. Its operations take from
// nanoseconds to milliseconds, and make from none to thousands of allocations.
package subject

import (
	"encoding/json"
	"fmt"
	"html/template"
	"io"
)

type Parcel struct {
	ID      int
	Address string
	Tags    []string
}

func Parcels(n int) []Parcel {
	parcels := make([]Parcel, n)
	for i := range parcels {
		parcels[i] = Parcel{i, fmt.Sprintf("%d Harbour Road", i), []string{"fragile", "dry"}}
	}
	return parcels
}

func Sum(weights []int) (total int) {
	for _, n := range weights {
		total += n
	}
	return total
}

func RoundTrip(parcels []Parcel) (back []Parcel, err error) {
	text, err := json.Marshal(parcels)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &back)
	return back, err
}

var page = template.Must(template.New("").Parse(`{{range .}}<a href="/p/{{.ID}}">{{.Address}}</a>{{end}}`))

func Render(parcels []Parcel) error { return page.Execute(io.Discard, parcels) }
