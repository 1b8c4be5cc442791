package source

import (
	"maps"
	"slices"
	"strconv"

	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

// A binder lays an HCL outline over a job, by the hcl tags of nomad/api. Where
// Nomad's parser departs from those, see rearranged.go.
//
// It is led by the job and only looks nodes up, so its work is bounded by the
// job's size even where one block is copied into every task.
type binder struct {
	job, group *node // the blocks around the one at hand
	// effort is what is left of maxEffort.
	effort int
}

func bindHCL(file *node, job *rewrite.Value) *place {
	n := file.member("job")
	if len(file.members["job"]) != 1 || n.form != block || len(n.labels) != 1 {
		return contradicted
	}
	// The label is both the ID and the name, unless an attribute says otherwise.
	for key, attribute := range map[string]string{"ID": "id", "Name": "name"} {
		if v := job.Get(key); n.member(attribute) == nil && !v.IsNull() && !sameText(n.labels[0], v.Text()) {
			return contradicted
		}
	}
	b := binder{job: n, effort: maxEffort}
	root := b.block(n, jobspec.Job, job)
	if b.effort < 0 {
		return contradicted
	}
	inheritDefaults(root, jobspec.Root(job), map[string]*place{})
	return root
}

// block binds a block that is decoded into the struct t, or into free-form configuration if t is nil.
func (b *binder) block(n *node, t *rewrite.Type, v *rewrite.Value) *place {
	switch {
	case n.form == dynamic:
		return b.dynamicBlock(n, t, v)
	case t == nil:
		return b.labelled(n, n.labels, v)
	}
	for _, field := range t.Fields {
		if isLabel(field) && !hasLabel(n, v.Get(field.Name)) {
			return contradicted
		}
	}
	return b.fields(n, t, v)
}

// dynamicBlock binds one of the blocks that n made to n's content. What the content
// does not set, or sets otherwise than v has it, is placed at n's header.
func (b *binder) dynamicBlock(n *node, t *rewrite.Type, v *rewrite.Value) *place {
	content, p := n.body(), contradicted
	switch {
	case content == nil || content.form != block || len(n.members["content"]) > 1:
	case t != nil:
		p = b.fields(content, t, v)
	case n.member("labels") == nil:
		p = b.value(content, v)
	}
	if !isSameJob(p) {
		return &place{node: n}
	}
	maps.DeleteFunc(p.parts, func(_ string, part *place) bool { return !part.known() })
	p.node = n
	return p
}

// fields binds the attributes and blocks in n to the fields of the struct t.
func (b *binder) fields(n *node, t *rewrite.Type, v *rewrite.Value) *place {
	if t.Name == "TaskGroup" {
		b.group = n
	}
	p := &place{node: n}
	for _, field := range t.Fields {
		if isLabel(field) {
			continue
		}
		if written := b.candidates(n, t, field, v); len(written) > 0 || isBlockList(field.Type) {
			p.set(field.Name, b.field(written, field.Type, v.Get(field.Name)))
		}
	}
	return p
}

func hasLabel(n *node, label *rewrite.Value) bool {
	return len(n.labels) == 1 && sameText(n.labels[0], label.Text())
}

// field binds a struct's field. It returns nil if the field was not written.
func (b *binder) field(written []candidate, t *rewrite.Type, v *rewrite.Value) *place {
	switch {
	case isBlockList(t):
		return b.blockList(written, t.Elem, v)
	case len(written) == 0:
		return nil
	case !written[0].isBlock():
		return b.value(written[0].node, v)
	case t.Is(rewrite.ShapeMap) && t.Elem.Is(rewrite.ShapeStruct):
		return b.blockMap(written, t.Elem, v)
	case v.IsNull() && !t.Is(rewrite.ShapeStruct):
		return &place{node: written[0].node} // an empty map
	case v.IsNull():
		if slices.ContainsFunc(written, candidate.isSure) {
			return contradicted
		}
		return nil
	}
	n := soleBlock(written)
	switch {
	case n == nil:
		return unsure
	case t.Is(rewrite.ShapeStruct):
		return b.block(n, t, v)
	}
	return b.value(n, v)
}

// soleBlock returns the block that made a field which takes only one, or nil.
func soleBlock(written []candidate) *node {
	if len(written) > 1 {
		written = slices.DeleteFunc(slices.Clone(written), func(c candidate) bool { return !c.isSure() })
	}
	if len(written) != 1 {
		return nil
	}
	return written[0].node
}

// blockList binds repeated blocks to the items of v.
func (b *binder) blockList(written []candidate, t *rewrite.Type, v *rewrite.Value) *place {
	if len(written) == 0 && v.Len() == 0 {
		return nil
	}
	makers, ok := b.align(written, t, v)
	if !ok {
		return contradicted
	}
	p := &place{repeated: true}
	for i, n := range makers {
		item := unsure
		if n != nil {
			item = b.block(n, t, v.Item(i))
		}
		p.set(strconv.Itoa(i), item)
	}
	if len(makers) > 0 {
		p.node = makers[0]
	}
	return p
}

// blockMap binds blocks whose labels are the keys of v, as those of volumes are.
func (b *binder) blockMap(written []candidate, t *rewrite.Type, v *rewrite.Value) *place {
	byLabel := map[string][]*node{}
	var dynamics []*node
	for _, c := range written {
		if c.form == dynamic {
			dynamics = append(dynamics, c.node)
		} else if len(c.labels) == 1 {
			byLabel[c.labels[0]] = append(byLabel[c.labels[0]], c.node)
		}
	}
	p := &place{node: written[0].node, repeated: true}
	for key, value := range v.Members() {
		makers := byLabel[key]
		if len(makers) == 0 {
			makers = dynamics
		}
		if len(makers) == 1 {
			p.set(key, b.block(makers[0], t, value))
		} else {
			p.set(key, unsure)
		}
	}
	return p
}

// labelled binds a free-form block, which each label wraps in an object and a list.
func (b *binder) labelled(n *node, labels []string, v *rewrite.Value) *place {
	if len(labels) == 0 {
		return b.value(n, v)
	}
	inner := v.Get(labels[0]).Item(0)
	if inner == nil {
		return contradicted
	}
	wrapper, p := &place{node: n}, &place{node: n}
	wrapper.set("0", b.labelled(n, labels[1:], inner))
	p.set(labels[0], wrapper)
	return p
}

// value binds an attribute, or a block whose keys are the author's to choose.
func (b *binder) value(n *node, v *rewrite.Value) *place {
	p := &place{node: n}
	switch {
	case !n.mayBe(v), n.form == list && len(n.items) != v.Len():
		return contradicted
	case n.form == list:
		for i, item := range v.Items() {
			p.set(strconv.Itoa(i), b.value(n.items[i], item))
		}
	case n.form == object && v.Kind() == rewrite.KindList:
		// In a driver's config, Nomad wraps an object in a list, as if it were a block.
		p.set("0", b.value(n, v.Item(0)))
	case n.form == object, n.form == block:
		for key, value := range v.Members() {
			if member := n.member(key); member != nil && member.isBlock() {
				p.set(key, b.blockList(b.asCandidates(n.members[key]), nil, value))
			} else if member != nil {
				p.set(key, b.value(member, value))
			}
		}
	}
	return p
}
