package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"text/tabwriter"
	"time"
)

// A cell is what one workload costs one contender.
type cell struct {
	contender
	// status is what the contender answers.
	status  int
	samples []time.Duration
}

// A row is a workload's cells. release and peer are nil if there is no such contender.
type row struct {
	workload
	ours, release, peer, bare *cell
}

// measureCost prints the CPU time per request of every contender, against the stub.
func measureCost(ctx context.Context, o options) error {
	stub, err := startStub(o.Stub)
	if err != nil {
		return err
	}
	defer stub.Close()
	workloads, err := loadWorkloads(ctx, o)
	if err != nil {
		return err
	}
	bare, err := startBare(ctx, o.Stub)
	if err != nil {
		return err
	}
	var rows []row
	for _, w := range workloads {
		if o.Only != nil && !o.Only.MatchString(w.name) {
			continue
		}
		r, err := startRow(ctx, o, w, bare)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		rows = append(rows, r)
	}
	// Taking turns spreads the machine's noise evenly.
	for range o.Rounds {
		for _, r := range rows {
			if err := r.measure(ctx, o.Duration); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	return printCosts(rows)
}

// startRow starts processes for this workload alone, so that their peak memory is this workload's.
func startRow(ctx context.Context, o options, w workload, bare contender) (row, error) {
	upstream := "http://" + o.Stub
	ours, err := startAdmissiond(ctx, o.Binary, upstream, w.policies, w.flags...)
	if err != nil {
		return row{}, err
	}
	r := row{workload: w, ours: &cell{contender: ours, status: w.status}, bare: &cell{contender: bare, status: http.StatusOK}}
	if o.Release != "" {
		release, err := startAdmissiond(ctx, o.Release, upstream, w.policies)
		if err != nil {
			return row{}, err
		}
		r.release = &cell{contender: release, status: w.status}
	}
	if o.Peer != "" {
		peer, err := findPeer(o.Peer)
		if err != nil {
			return row{}, err
		}
		r.peer = &cell{contender: peer, status: anyStatus}
		if w.status == http.StatusOK {
			r.peer.status = http.StatusOK
		}
	}
	return r, nil
}

func (r row) measure(ctx context.Context, duration time.Duration) error {
	for _, c := range []*cell{r.ours, r.release, r.peer, r.bare} {
		if c == nil {
			continue
		}
		took, err := cpuPerRequest(ctx, c.contender, r.job, c.status, duration)
		if err != nil {
			return err
		}
		c.samples = append(c.samples, took)
	}
	return nil
}

func printCosts(rows []row) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "CPU ms per request\tbody kB\tadmissiond\tpeak MiB\tfile pages\trelease\tpeer\tbare proxy")
	for _, r := range rows {
		_, memory, err := r.ours.usage()
		if err != nil {
			return err
		}
		var size int
		if r.job != nil {
			size = len(r.job.next())
		}
		fmt.Fprintf(table, "%s\t%d\t%.3f\t%.1f\t%.1f\t%s\t%s\t%s\n", r.name, size/1000, median(r.ours.samples),
			mebibytes(memory.VmHWM), mebibytes(memory.RssFile),
			r.release.beside(r.ours), r.peer.beside(r.ours), r.bare.beside(r.ours))
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func mebibytes(bytes uint64) float64 { return float64(bytes) / (1 << 20) }

// beside returns the cell's figure, and how many times ours that is.
func (c *cell) beside(ours *cell) string {
	if c == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f (%.1fx)", median(c.samples), median(c.samples)/median(ours.samples))
}
