package source

import (
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

// inheritDefaults is for clients that send a job with its defaults, as the web UI does: they copy
// values from outer blocks to inner ones. Each such value gets the place where it was written.
// p is the place of the block c, and enclosing holds the places of the blocks around it, by struct.
func inheritDefaults(p *place, c *jobspec.Cursor, enclosing map[string]*place) {
	if !p.known() || p.node.form == dynamic {
		return
	}
	enclosing[c.Type.Name] = p
	for _, field := range c.Type.Fields {
		if !field.Type.Is(rewrite.ShapeStruct) {
			continue
		}
		inherited := jobspec.InheritanceOf(c.Type.Name, field.Name)
		if inherited.How != jobspec.Copied {
			continue
		}
		for _, from := range inherited.From {
			outerValue := c.Enclosing(from.Block).Value.At(from.Path)
			p.inherit(field.Name, c.Value.Get(field.Name), enclosing[from.Block].at(from.Path), outerValue)
		}
	}
	for _, list := range []string{"TaskGroups", "Tasks", "Services", "Checks"} {
		if blocks := p.part(list); blocks != nil {
			for inner := range c.Child(list).Children() {
				inheritDefaults(blocks.part(inner.Key), inner, enclosing)
			}
		}
	}
}

// inherit gives the unwritten fields of p's block at key, whose value is v, their places in an outer block.
func (p *place) inherit(key string, v *rewrite.Value, outer *place, outerValue *rewrite.Value) {
	if outer == nil || v.IsNull() {
		return
	}
	if p.part(key) == nil {
		p.set(key, &place{node: outer.node})
	}
	inner := p.part(key)
	if !inner.known() || inner.node.form == dynamic {
		return
	}
	for field, written := range outer.parts {
		if inner.part(field) == nil && v.Get(field).Equal(outerValue.Get(field)) {
			inner.set(field, written)
		}
	}
}
