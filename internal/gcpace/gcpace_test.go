package gcpace

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestGoal(t *testing.T) {
	const floorMiB = 15
	for live, want := range map[uint64]uint64{1: 5, 5: 15, 10: 17, 20: 42, 200: 312} {
		if got := live + live*uint64(percent(live<<20, floorMiB<<20))/100; got != want {
			t.Errorf("with %d MiB live, the heap may grow to %d, want %d", live, got, want)
		}
	}
	if got := percent(0, floorMiB<<20); got != maxPercent {
		t.Errorf("before the first collection: %d%%", got)
	}
}

func percentInForce() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	await := func(holds func(percent uint64) bool) {
		for !holds(percentInForce()) {
			runtime.GC()
		}
	}
	isGenerous := func(percent uint64) bool { return percent == maxPercent }
	Start(32 << 20)
	await(isGenerous)

	large := make([]byte, 100<<20)
	await(func(percent uint64) bool { return percent > 50 && percent < 70 })
	runtime.KeepAlive(large)
	await(isGenerous)

	Sparingly(func() { await(func(percent uint64) bool { return percent == sparingPercent }) })
	await(isGenerous)
}
