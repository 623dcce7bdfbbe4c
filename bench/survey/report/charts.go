package main

import (
	"bytes"
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/retrylab/retrylab/internal/benchlog"
)

type bar struct {
	name  string
	value float64
	label string
}

func (r *results) drawCharts(out files) error {
	var ties []bar
	for _, s := range r.Matrix {
		v := s.Ties()
		b := bar{s.Name, 100 * float64(v.Broken) / float64(max(v.Trials, 1)), "none"}
		if v.Broken > 0 {
			b.label = fmt.Sprintf("%d of %d", v.Broken, v.Trials)
		}
		ties = append(ties, b)
	}
	times, err := barsOf(r.Survey, "two-retries", benchlog.TimeUnit, "ns", benchlog.AllocsUnit, "allocs")
	if err != nil {
		return err
	}
	drain, err := barsOf(r.Scale, "100000", "drain-ns/series", "ns", "B/series", "B")
	if err != nil {
		return err
	}
	for _, c := range []struct {
		file, title, axis string
		bars              []bar
	}{
		{"ties.svg", "Another attempt when cancel and timer tie", "% of ties", ties},
		{"two-retries.svg", "Two retries on real 1 ns timers", "ns per series", times},
		{"drain.svg", "100,000 waiting series: drain after one cancel, and memory", "ns per series", drain},
	} {
		if out["results/"+c.file], err = barChart(c.title, c.axis+" (lower is better)", c.bars); err != nil {
			return err
		}
	}
	return nil
}

// barsOf makes bars of one unit, labelled with a second too.
func barsOf(t table, group, unit, word, secondUnit, secondWord string) ([]bar, error) {
	var bars []bar
	for _, impl := range t.Impls(group) {
		value, err := t.Median(group, impl, unit)
		if err != nil {
			return nil, err
		}
		second, err := t.Median(group, impl, secondUnit)
		if err != nil {
			return nil, err
		}
		bars = append(bars, bar{impl, value, fmt.Sprintf("%s %s, %s %s", whole(value), word, whole(second), secondWord)})
	}
	if bars == nil {
		return nil, fmt.Errorf("no benchmarks for %s", group)
	}
	return bars, nil
}

var (
	ourColour   = color.RGBA{R: 0x09, G: 0x69, B: 0xda, A: 0xff}
	theirColour = color.RGBA{R: 0x9a, G: 0xa4, B: 0xaf, A: 0xff}
)

// barChart keeps the plot's opaque background, so that it reads on a dark page too.
func barChart(title, axis string, bars []bar) ([]byte, error) {
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.value, a.value) })
	p := plot.New()
	p.Title.Text, p.X.Label.Text = title, axis

	var names []string
	var labels plotter.XYLabels
	for i, b := range bars {
		chart, err := plotter.NewBarChart(plotter.Values{b.value}, 13)
		if err != nil {
			return nil, err
		}
		chart.Horizontal, chart.XMin, chart.Width, chart.LineStyle.Width, chart.Color = true, float64(i), 13, 0, theirColour
		if strings.HasPrefix(b.name, "retry-") {
			chart.Color = ourColour
		}
		p.Add(chart)
		names = append(names, b.name)
		labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{X: b.value, Y: float64(i)}), append(labels.Labels, b.label)
	}
	values, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, err
	}
	values.Offset = vg.Point{X: 4, Y: -3}
	p.Add(values)
	p.NominalY(names...)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1.05*bars[0].value, -0.3, float64(len(bars))-0.5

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
	p.Draw(draw.Crop(page, 10, -14, 8, -8))
	var svg bytes.Buffer
	_, err = canvas.WriteTo(&svg)
	// Arial has the same widths, for readers without Liberation Sans.
	return bytes.ReplaceAll(svg.Bytes(), []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,sans-serif")), err
}
