package main

import (
	"net/http"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/admissiond/admissiond/internal/lab"
)

// compareSizes reports how many times the CPU and the allocation of small it takes to judge large. The two
// take turns of about the same length, so that the machine's noise falls on both alike. The median pair counts.
func compareSizes(b *testing.B, handler http.Handler, small, large *job) {
	// A collection costs as much as a turn, and falls on either by chance. The allocation stands in for it.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var cpuRatios, byteRatios []float64
	for b.Loop() {
		smallCPU, smallBytes := meanCost(b, handler, small, 10)
		largeCPU, largeBytes := meanCost(b, handler, large, 1)
		cpuRatios, byteRatios = append(cpuRatios, largeCPU/smallCPU), append(byteRatios, largeBytes/smallBytes)
	}
	b.ReportMetric(0, "ns/op") // hides the wall clock
	b.ReportMetric(middle(cpuRatios), "times-cpu")
	b.ReportMetric(middle(byteRatios), "times-bytes")
}

// meanCost returns the seconds of CPU and the bytes that this process spends on one submission of j.
func meanCost(t testing.TB, handler http.Handler, j *job, times int) (cpu, allocated float64) {
	runtime.GC()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := cpuTime(t)
	for range times {
		submit(t, handler, j)
	}
	took := cpuTime(t) - start
	runtime.ReadMemStats(&after)
	return took.Seconds() / float64(times), float64(after.TotalAlloc-before.TotalAlloc) / float64(times)
}

func middle(ratios []float64) float64 { return slices.Sorted(slices.Values(ratios))[len(ratios)/2] }

func cpuTime(t testing.TB) time.Duration {
	var used syscall.Rusage
	lab.Must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
