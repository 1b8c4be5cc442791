package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"
)

const manyPolicies = 100

// A row is what one contender costs.
type row struct {
	contender
	usual, large, pass []time.Duration
}

// measureCost prints the CPU time per request of every contender, against the stub.
func measureCost(ctx context.Context, o options, usual, large *job) error {
	stub, err := startStub(o.Stub)
	if err != nil {
		return err
	}
	defer stub.Close()
	nacp, err := readPolicies(o.NACP)
	native, nativeErr := readPolicies(o.Native)
	if err := errors.Join(err, nativeErr); err != nil {
		return err
	}
	added := copiesOf(native, manyPolicies-len(native))
	each, all, err := prepare(ctx, added)
	if err != nil {
		return err
	}

	var rows []*row
	enter := func(c contender, startErr error) *row {
		if err = errors.Join(err, startErr); c.stop != nil {
			rows = append(rows, &row{contender: c})
			return rows[len(rows)-1]
		}
		return nil
	}
	defer func() {
		for _, r := range rows {
			r.stop()
		}
	}()
	upstream := "http://" + o.Stub
	bare := enter(startBare(ctx, o.Stub))
	ours := []*row{
		enter(startAdmissiond(ctx, "admissiond, NACP's dialect", upstream, nacp)),
		enter(startAdmissiond(ctx, "admissiond, deny and mutate", upstream, native)),
	}
	many := enter(startAdmissiond(ctx, fmt.Sprintf("admissiond, %d policies", manyPolicies), upstream, native, added))
	var peer *row
	if o.Peer != "" {
		peer = enter(findPeer(o.Peer))
	}
	if err != nil {
		return err
	}

	// Taking turns spreads the machine's moods evenly.
	var apart, together []time.Duration
	for range o.Rounds {
		for _, r := range rows {
			if err := r.measure(ctx, usual, large, o.Duration); err != nil {
				return err
			}
		}
		tookApart, err := evaluationCost(ctx, usual, o.Duration, each...)
		tookTogether, togetherErr := evaluationCost(ctx, usual, o.Duration, all)
		if err := errors.Join(err, togetherErr); err != nil {
			return err
		}
		apart, together = append(apart, tookApart), append(together, tookTogether)
	}

	if err := printCosts(rows, usual, large); err != nil {
		return err
	}
	for _, r := range ours {
		fmt.Printf("%s: large is %.1f times usual; pass-through is %.2f times bare",
			r.name, median(r.large)/median(r.usual), median(r.pass)/median(bare.pass))
		if peer != nil {
			fmt.Printf("; usual is 1/%.1f of the peer", median(peer.usual)/median(r.usual))
		}
		fmt.Println()
	}
	fmt.Printf("%d more policies add %.3f ms; OPA alone evaluates them on parsed input in %.3f ms one by one, and %.3f ms as one query\n",
		len(added), median(many.usual)-median(ours[1].usual), median(apart), median(together))
	return nil
}

func (r *row) measure(ctx context.Context, usual, large *job, duration time.Duration) error {
	for _, cell := range []struct {
		job     *job
		samples *[]time.Duration
	}{{usual, &r.usual}, {large, &r.large}, {nil, &r.pass}} {
		took, err := cpuPerRequest(ctx, r.contender, cell.job, duration)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		*cell.samples = append(*cell.samples, took)
	}
	return nil
}

func printCosts(rows []*row, usual, large *job) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "CPU ms per request\tusual (%d kB)\tlarge (%d kB)\tpass-through\tpeak MiB\n", len(usual.next())/1000, len(large.next())/1000)
	for _, r := range rows {
		_, peak, err := r.usage()
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.3f\t%d\n", r.name, median(r.usual), median(r.large), median(r.pass), peak>>20)
	}
	fmt.Fprintln(table)
	return table.Flush()
}
