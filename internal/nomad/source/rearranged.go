package source

import (
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/rewrite"
)

// candidates returns what may have made a field of the struct v, which was
// written as the block n. It knows where Nomad's parser moves and copies blocks.
func (b *binder) candidates(n *node, t *rewrite.Type, field *rewrite.Field, v *rewrite.Value) []candidate {
	switch t.Name + "." + field.Name {
	case "Job.TaskGroups":
		return append(b.loneTasks(n), b.asCandidates(n.members["group"])...)
	case "NetworkResource.ReservedPorts":
		if n.member("port") == nil {
			return b.asCandidates(n.members["reserved_ports"])
		}
		return b.ports(n, true, v.Get("DynamicPorts"))
	case "NetworkResource.DynamicPorts":
		return b.ports(n, false, v.Get("ReservedPorts"))
	case "Task.Identity":
		standard, _ := b.identities(n, field.Type, v)
		return standard
	case "Task.Identities":
		_, others := b.identities(n, field.Type.Elem, v)
		return others
	case "Task.Vault":
		return b.vault(n)
	case "Task.Secrets":
		return b.secrets(n)
	}
	named := n.members[hclName(field)]
	if len(named) == 0 && !hasShorthands(t) {
		return nil
	}
	if written := attribute(n, t, field, v); written != nil && !written.isBlock() {
		return []candidate{{node: written}}
	}
	return b.asCandidates(named)
}

// shorthands are the operators that can be an attribute's name: `version = ">= 2"` sets two fields.
var shorthands = []string{
	api.ConstraintVersion, api.ConstraintSemver, api.ConstraintRegex,
	api.ConstraintDistinctHosts, api.ConstraintDistinctProperty,
	api.ConstraintSetContains, api.ConstraintSetContainsAll, api.ConstraintSetContainsAny,
}

func hasShorthands(t *rewrite.Type) bool { return t.Name == "Constraint" || t.Name == "Affinity" }

// attribute returns the member of n that set a field of the struct v, or nil.
func attribute(n *node, t *rewrite.Type, field *rewrite.Field, v *rewrite.Value) *node {
	written := n.member(hclName(field))
	if !hasShorthands(t) {
		return written
	}
	if field.Name == "Weight" && written != nil {
		return written.opaque() // Nomad lets it overflow
	}
	operator := v.Get("Operand").Text()
	if !slices.Contains(shorthands, operator) {
		return written
	}
	shorthand, target := n.member(operator), "RTarget"
	if operator == api.ConstraintDistinctProperty {
		target = "LTarget"
	}
	switch {
	case shorthand == nil:
		return written
	case field.Name == "Operand":
		return shorthand.opaque()
	case field.Name == target:
		return shorthand
	}
	return written
}

// loneTasks returns a group for each task outside any. These come first in the job.
func (b *binder) loneTasks(job *node) []candidate {
	groups := b.asCandidates(job.members["task"])
	for i, task := range groups {
		group := task.opaque()
		group.form, group.labels = task.form, task.labels
		group.add("task", task.node)
		groups[i].node = group
	}
	return groups
}

// ports returns the port blocks that may be in one of the two lists: those with a static port are reserved.
func (b *binder) ports(network *node, reserved bool, otherList *rewrite.Value) []candidate {
	elsewhere := map[string]bool{}
	for _, port := range otherList.Items() {
		elsewhere[port.Get("Label").Text()] = true
	}
	var written []candidate
	for _, port := range b.asCandidates(network.members["port"]) {
		belongs := !reserved
		if static := port.body().member("static"); static != nil {
			number, _ := asNumber(static.text)
			belongs = static.form != literal || (number > 0) == reserved
			port.optional = static.form != literal && (len(port.labels) != 1 || elsewhere[port.labels[0]])
		}
		if belongs {
			written = append(written, port)
		}
	}
	return written
}

// identities tells the first identity that is unnamed or named "default", which
// has a field of its own, from those that stay in the list.
func (b *binder) identities(n *node, t *rewrite.Type, task *rewrite.Value) (standard, others []candidate) {
	others = b.asCandidates(n.members["identity"])
	identity := task.Get("Identity")
	if identity.IsNull() {
		return nil, others
	}
	another := false // whether the list holds a second default
	for _, listed := range task.Get("Identities").Items() {
		another = another || isDefault(listed.Get("Name").Text())
	}
	for i, c := range others {
		name := c.body().member("name")
		named := name != nil && name.form == literal
		if (named && !isDefault(name.text)) || !b.mayHaveMade(c.node, t, identity) {
			continue
		}
		if c.isSure() && (name == nil || named) && (len(standard) == 0 || !another) {
			return []candidate{c}, slices.Delete(others, i, i+1)
		}
		others[i].optional = true
		standard = append(standard, others[i])
	}
	return standard, others
}

func isDefault(identity string) bool { return identity == "" || identity == "default" }

// vault returns the task's own block, or else its group's, or else the job's.
func (b *binder) vault(task *node) []candidate {
	var written []candidate
	for _, n := range []*node{task, b.group, b.job} {
		own := b.asCandidates(n.members["vault"])
		if len(written) == 0 && slices.ContainsFunc(own, candidate.isSure) {
			return own
		}
		// Behind a dynamic block, which may or may not have made one, nothing is sure.
		written = append(written, optional(own)...)
	}
	return written
}

// secrets returns the task's secrets followed by its group's and the job's.
func (b *binder) secrets(task *node) []candidate {
	own, group := b.asCandidates(task.members["secret"]), b.asCandidates(b.group.members["secret"])
	if len(own) > 0 && len(group) > 0 {
		// Nomad 1.11 repeats the task's own in place of the group's.
		group = optional(slices.Concat(own, group))
	}
	return slices.Concat(own, group, b.asCandidates(b.job.members["secret"]))
}

func optional(written []candidate) []candidate {
	for i := range written {
		written[i].optional = true
	}
	return written
}
