package explain

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

// A node is a place in the job, whether or not anything is written there.
type node struct {
	value  *rewrite.Value
	typ    *rewrite.Type
	parent *node
	step   string
	// written is false for the nulls and zeros with which clients fill unset fields.
	written bool
	// position is the index by which Nomad knows a list's item.
	position int
	// alias is the name of a task that Nomad adds.
	alias string
	// override is the sidecar_task block that Nomad merges into this task.
	override *node
	// indexes serve the job's large objects, which many leaves may look into.
	indexes map[*rewrite.Value]map[string]*rewrite.Value
}

func root(job *rewrite.Value) *node {
	return &node{value: job, typ: jobspec.Job, written: true, indexes: map[*rewrite.Value]map[string]*rewrite.Value{}}
}

func (n *node) below(step string, value *rewrite.Value) *node {
	child := &node{value: value, typ: n.typ.Child(step), parent: n, step: step, written: !value.IsNull(), indexes: n.indexes}
	if field := n.typ.Field(step); field != nil {
		child.written = !field.Unset(value)
	}
	return child
}

// child returns a member or item of n. A string has no parts, and stands for any that is asked of it.
func (n *node) child(step string) *node {
	const large = 64
	if n.value.Kind() == rewrite.KindString {
		return n
	}
	if n.value.Kind() != rewrite.KindObject || n.value.Len() < large {
		return n.below(step, n.value.At(diag.Path{step}))
	}
	index := n.indexes[n.value]
	if index == nil {
		index = maps.Collect(n.value.Members())
		n.indexes[n.value] = index
	}
	return n.below(step, index[step])
}

// children returns the items of a list or the members of a map, without the nulls.
func (n *node) children() (children []*node) {
	for i, value := range n.value.Items() {
		child := n.below(strconv.Itoa(i), value)
		child.position = i
		children = append(children, child)
	}
	for key, value := range n.value.Members() {
		children = append(children, n.below(key, value))
	}
	return slices.DeleteFunc(children, func(child *node) bool { return !child.written })
}

func (n *node) walk(path string) *node {
	for step := range strings.SplitSeq(path, "/") {
		n = n.child(step)
	}
	return n
}

// is reports whether n is one of the named structs of nomad/api.
func (n *node) is(structs ...string) bool {
	return n.typ != nil && slices.Contains(structs, n.typ.Name)
}

// blocks are the words with which a path can start from an enclosing block.
var blocks = map[string][]string{
	"job": {"Job"}, "group": {"TaskGroup"}, "task": {"Task", "SidecarTask"}, "service": {"Service"},
}

// enclosing returns the nearest such block at or above n, or an unwritten node if there is none.
func (n *node) enclosing(block string) *node {
	for at := n; at != nil; at = at.parent {
		if at.is(blocks[block]...) {
			return at
		}
	}
	return &node{}
}

// get returns where the setting at path is written: below n, or in the block that n inherits it from.
// If it is written nowhere, the result is where it would go.
func (n *node) get(path string) *node {
	if path == "" {
		return n
	}
	if first, rest, _ := strings.Cut(path, "/"); blocks[first] != nil {
		return n.enclosing(first).get(rest)
	}
	if n.override != nil {
		if merged := n.override.walk(path); merged.written {
			return merged
		}
	}
	own := n.walk(path)
	if own.written {
		return own
	}
	if outer := n.inherited(path); outer != nil && (outer.written || (outer.parent.written && !own.parent.written)) {
		return outer
	}
	return own
}

// inheritance gives, for a struct's field, the path of the one that fills it in.
var inheritance = map[string]map[string]string{
	"TaskGroup": {"Update": "job/Update", "Migrate": "job/Migrate", "ReschedulePolicy": "job/Reschedule"},
	"ServiceCheck": {
		"CheckRestart": "service/CheckRestart", "OnUpdate": "service/OnUpdate",
		"PortLabel": "service/PortLabel", "TaskName": "service/TaskName",
	},
}

func (n *node) inherited(path string) *node {
	if n.typ == nil {
		return nil
	}
	first, _, _ := strings.Cut(path, "/")
	outer, ok := inheritance[n.typ.Name][first]
	if !ok {
		return nil
	}
	return n.get(outer + path[len(first):])
}

func (n *node) has(path string) bool     { return n.get(path).written }
func (n *node) text(path string) string  { return n.get(path).value.Text() }
func (n *node) number(path string) int64 { return n.get(path).value.Int() }
func (n *node) flag(path string) bool    { return n.get(path).value.Bool() }

func (n *node) path() diag.Path {
	var path diag.Path
	for ; n.parent != nil; n = n.parent {
		path = append(path, n.step)
	}
	slices.Reverse(path)
	return path
}

// commonPath returns the deepest place that holds all of nodes, or nil if that is only the job.
func commonPath(nodes []*node) diag.Path {
	if len(nodes) == 0 {
		return nil
	}
	holder, common := nodes[0], nodes[0].path()
	for _, n := range nodes[1:] {
		// A list of blocks is shown as its first block, which may be none of nodes.
		for path := n.path(); !path.HasPrefix(common) || (len(path) > len(common) && holder.holdsBlocks()); {
			holder, common = holder.parent, common[:len(common)-1]
		}
	}
	if len(common) == 0 {
		return nil
	}
	return common
}

func (n *node) holdsBlocks() bool { return n.typ != nil && n.typ.Elem.Is(rewrite.ShapeStruct) }
