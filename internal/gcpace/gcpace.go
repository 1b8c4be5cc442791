// Package gcpace tells the garbage collector how far the heap may grow. Go's own rule, that it may
// double, collects too often while little is live, and too late under a large body. GOMEMLIMIT is no
// help: a limit low enough to keep an idle proxy small would make a busy one collect without pause.
//
// If GOGC is set, that holds instead.
package gcpace

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// usualLive is the most that the library and a few usual jobs keep alive. Up to there, memory is what counts.
	usualLive = 9 << 20
	// maxSpare saves CPU under larger jobs or more policies.
	maxSpare = 12 << 20
	// sparingPercent is the growth that is allowed under [Sparingly].
	sparingPercent = 25
	// maxPercent bounds what a floor asks for. A percentage still holds for
	// a moment after the next collection, when far more may be live.
	maxPercent = 400
)

// There is one collector, so there is one pace.
var (
	floor     atomic.Uint64
	isSparing atomic.Bool
)

// By Go's own rule, the other packages would be initialised under three collections.
func init() { adjust() }

// Start lets the heap grow to at least so many bytes, however little is live. Call it once.
func Start(bytes uint64) {
	floor.Store(bytes)
	keepAdjusting()
}

// Sparingly runs work under frequent collections. It is for rare work that holds much
// memory for a moment, and would otherwise set the process's peak.
func Sparingly(work func()) {
	setSparing(true)
	defer setSparing(false)
	work()
	runtime.GC() // or the next goal would go by what work held
}

func setSparing(on bool) {
	isSparing.Store(on)
	adjust()
}

// keepAdjusting runs again after each collection.
func keepAdjusting() {
	adjust()
	// A pointer, since the allocator packs other small objects together, and frees them only all at once.
	runtime.AddCleanup(new(*byte), func(struct{}) { keepAdjusting() }, struct{}{})
}

func adjust() {
	switch {
	case os.Getenv("GOGC") != "":
	case isSparing.Load():
		debug.SetGCPercent(sparingPercent)
	default:
		debug.SetGCPercent(percent(liveBytes(), floor.Load()))
	}
}

// percent lets the heap grow by half, plus a spare that comes in by degrees above the usual.
func percent(live, floor uint64) int {
	if live == 0 { // there has been no collection
		return maxPercent
	}
	aboveUsual := live - min(live, usualLive)
	goal := max(floor, live+live/2+min(2*aboveUsual, maxSpare))
	return int(min(100*(goal-live)/live, maxPercent))
}

// liveBytes returns what the last collection kept.
func liveBytes() uint64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64()
}
