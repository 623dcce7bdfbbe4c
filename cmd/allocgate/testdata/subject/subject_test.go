package subject

import (
	"fmt"
	"testing"
)

func BenchmarkSum(b *testing.B) {
	weights := []int{1, 2, 3, 4}
	for b.Loop() {
		Sum(weights)
	}
}

func BenchmarkParcels(b *testing.B) {
	for b.Loop() {
		Parcels(10)
	}
}

func bySize(b *testing.B, op func([]Parcel) error, sizes ...int) {
	for _, n := range sizes {
		parcels := Parcels(n)
		b.Run(fmt.Sprint("parcels=", n), func(b *testing.B) {
			for b.Loop() {
				if err := op(parcels); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	bySize(b, func(parcels []Parcel) error { _, err := RoundTrip(parcels); return err }, 1, 100, 1000)
}

func BenchmarkRender(b *testing.B) { bySize(b, Render, 1, 30, 1000) }
