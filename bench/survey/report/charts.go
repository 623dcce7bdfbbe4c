package main

import (
	"bytes"
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

type bar struct {
	name  string
	value float64
	label string
}

func (r *results) drawCharts(out files) error {
	const relative = "time, relative to the executor with a TimerPool (lower is better)"
	for _, c := range []struct {
		file, title, axis string
		bars              func() ([]bar, error)
	}{
		{"late-attempts.svg", "Late attempts in a loop with no check after its select",
			"% of series that start an attempt after their deadline", r.lateBars},
		{"two-retries.svg", "Two retries on real 1 ns timers", relative, r.twoRetriesBars},
	} {
		bars, err := c.bars()
		if err != nil {
			return err
		}
		if out["results/"+c.file], err = barChart(c.title, c.axis, bars); err != nil {
			return err
		}
	}
	return nil
}

func (r *results) lateBars() (bars []bar, err error) {
	for _, wait := range r.Late.Groups() {
		share, err := r.LateShare(wait)
		if err != nil {
			return nil, err
		}
		bars = append(bars, bar{"wait " + wait, 100 * share, percent(share)})
	}
	return bars, nil
}

func (r *results) twoRetriesBars() (bars []bar, err error) {
	const path = "two-retries"
	for _, impl := range append([]string{pooled, unpooled}, r.Names(r.Libraries.Newest())...) {
		ours := ratio{Median: 1}
		if impl != pooled {
			if ours, err = r.Paired.Against(path, impl); err != nil {
				return nil, err
			}
		}
		allocs, err := r.Survey.Median(path, impl, "allocs/op")
		if err != nil {
			return nil, err
		}
		theirs := 1 / ours.Median
		bars = append(bars, bar{impl, theirs, fmt.Sprintf("%s, %s allocs", times(theirs), whole(allocs))})
	}
	slices.SortStableFunc(bars, byValue)
	return bars, nil
}

func byValue(a, b bar) int { return cmp.Compare(a.value, b.value) }

var (
	ourColour   = color.RGBA{R: 0x09, G: 0x69, B: 0xda, A: 0xff}
	theirColour = color.RGBA{R: 0x9a, G: 0xa4, B: 0xaf, A: 0xff}
)

// plainTicks labels an axis with 25, where the default has 25.00.
func plainTicks(lo, hi float64) []plot.Tick {
	ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(lo, hi), plot.Tick.IsMinor)
	for i, t := range ticks {
		ticks[i].Label = fmt.Sprintf("%.3g", t.Value)
	}
	return ticks
}

// barChart keeps the plot's opaque background, so that it reads on a dark page too.
func barChart(title, axis string, bars []bar) ([]byte, error) {
	slices.Reverse(bars) // The plot draws from the bottom.
	p := plot.New()
	p.Title.Text, p.X.Label.Text = title, axis

	var names []string
	var labels plotter.XYLabels
	for i, b := range bars {
		chart, err := plotter.NewBarChart(plotter.Values{b.value}, 13)
		if err != nil {
			return nil, err
		}
		chart.Horizontal, chart.XMin = true, float64(i)
		chart.LineStyle.Width, chart.Color = 0, theirColour
		if b.name == pooled || b.name == unpooled {
			chart.Color = ourColour
		}
		p.Add(chart)
		names = append(names, plain(b.name))
		labels.XYs = append(labels.XYs, plotter.XY{X: b.value, Y: float64(i)})
		labels.Labels = append(labels.Labels, b.label)
	}
	values, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, err
	}
	values.Offset = vg.Point{X: 4, Y: -3}
	p.Add(values)
	p.NominalY(names...)
	p.Y.Padding = 14 // A wider fallback font must not run the names into the bars.
	p.X.Min, p.X.Max = 0, 1.05*slices.MaxFunc(bars, byValue).value
	p.X.Tick.Marker = plot.TickerFunc(plainTicks)
	p.Y.Min, p.Y.Max = -0.3, float64(len(bars))-0.5

	styles := []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label}
	for i := range values.TextStyle {
		styles = append(styles, &values.TextStyle[i])
	}
	for _, s := range styles {
		s.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
	}
	p.Title.TextStyle.Font.Size = 12

	canvas := vgsvg.New(480, vg.Length(80+18*len(bars)))
	page := draw.New(canvas)
	page.SetColor(p.BackgroundColor)
	page.Fill(page.Path())
	p.Draw(draw.Crop(page, 10, -22, 8, -8))
	var svg bytes.Buffer
	_, err = canvas.WriteTo(&svg)
	// Arial has the same widths, for readers without Liberation Sans.
	const family = "font-family:Liberation Sans"
	return bytes.ReplaceAll(svg.Bytes(), []byte(family), []byte(family+",Arial,sans-serif")), err
}
