package explain

import (
	"path"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// Batches returns the range of commands from the first batch to the last. A batch returns an item
// for each minion, or none, so only the commands outside that range have a sure place in the reply.
func Batches(commands []lowstate.Command) (from, to int) {
	isBatch := func(c lowstate.Command) bool { return c.Client() == lowstate.LocalBatch }
	if from = slices.IndexFunc(commands, isBatch); from < 0 {
		return len(commands), len(commands)
	}
	for to = len(commands); !isBatch(commands[to-1]); {
		to--
	}
	return from, to
}

// Assign returns the indexes of each command's items in `return`. Where two readings
// are possible the commands get nil, and their items are unassigned.
func Assign(commands []lowstate.Command, returns *rewrite.Value) (shares [][]int, unassigned []int) {
	shares = make([][]int, len(commands))
	from, to := Batches(commands)
	end := returns.Len() - (len(commands) - to)
	if end < from {
		return shares, nil
	}
	for i := range from {
		shares[i] = []int{i}
	}
	for i := to; i < len(commands); i++ {
		shares[i] = []int{end + i - to}
	}
	search := assignment{commands: commands[from:to], returns: returns, end: end, stepsLeft: maxAssignmentSteps}
	if to-from == 1 {
		search.readings = [][]int{{from, end}}
	} else {
		search.extend([]int{from})
	}
	if len(search.readings) != 1 || search.stepsLeft < 0 {
		return shares, span(from, end)
	}
	for i, bounds := 0, search.readings[0]; i < to-from; i++ {
		shares[from+i] = span(bounds[i], bounds[i+1])
	}
	return shares, nil
}

const maxAssignmentSteps = 1_000_000

// An assignment searches for the ways to divide items among commands.
type assignment struct {
	commands       []lowstate.Command
	returns        *rewrite.Value
	end, stepsLeft int
	// A reading has the index at which each command's items start, and then the end.
	readings [][]int
}

func (a *assignment) extend(bounds []int) {
	done, next := len(bounds)-1, bounds[len(bounds)-1]
	switch a.stepsLeft--; {
	case a.stepsLeft < 0 || len(a.readings) > 1:
	case done == len(a.commands):
		if next == a.end {
			a.readings = append(a.readings, slices.Clone(bounds))
		}
	case a.commands[done].Client() == lowstate.LocalBatch:
		a.extendByBatch(bounds, a.commands[done].Calls[0])
	case next < a.end && (a.commands[done].Client() != lowstate.Local || mayTargetAll(a.commands[done].Calls[0], a.returns.Item(next))):
		a.extend(append(bounds, next+1))
	}
}

// extendByBatch tries every run of items in which each is of one new minion of the target.
func (a *assignment) extendByBatch(bounds []int, call lowstate.Call) {
	seen := map[string]bool{}
	for next := bounds[len(bounds)-1]; a.stepsLeft >= 0; next++ {
		a.extend(append(bounds, next))
		item := a.returns.Item(next)
		if next == a.end || item.Len() != 1 || !mayTargetAll(call, item) {
			return
		}
		for minion := range item.Members() {
			if seen[minion] {
				return
			}
			seen[minion] = true
		}
	}
}

// mayTargetAll is false only if a minion of the item is surely outside the call's target.
func mayTargetAll(call lowstate.Call, item *rewrite.Value) bool {
	target := call.Document.Get("tgt")
	for minion := range item.Members() {
		switch call.Document.Get("tgt_type").Text() {
		case "list":
			if !slices.ContainsFunc(pyyaml.Listed(target), rewrite.String(minion).Equal) {
				return false
			}
		case "glob":
			// Python reads these characters differently.
			if matches, _ := path.Match(target.Text(), minion); !matches && !strings.ContainsAny(target.Text()+minion, `[\/`) {
				return false
			}
		}
	}
	return true
}

func span(from, to int) []int {
	indexes := make([]int, to-from)
	for i := range indexes {
		indexes[i] = from + i
	}
	return indexes
}
