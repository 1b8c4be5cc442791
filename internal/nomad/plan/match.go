package plan

import (
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// The types of an entry in a diff, but for "Edited".
const (
	typeNone    = "None"
	typeAdded   = "Added"
	typeDeleted = "Deleted"
)

func typeOf(entry *rewrite.Value) string { return entry.Get("Type").Text() }

// aliases says where to look for the objects that a diff does not name after
// their field or its singular. Each applies only in a struct that has the field.
var aliases = map[string][]diag.Path{
	"Affinity":             {{"Affinities"}},
	"CNIConfig":            {{"CNI", "Args"}},
	"ConsulConnect":        {{"Connect"}},
	"ConsulIngressService": {{"Services"}},
	"ConsulProxy":          {{"Proxy"}},
	"ConsulUpstreams":      {{"Upstreams"}},
	"Dynamic Port":         {{"DynamicPorts"}},
	"Expose":               {{"Expose"}, {"ExposeConfig"}},
	"Identity":             {{"Identity"}, {"Identities"}},
	"Paths":                {{"Paths"}, {"Path"}},
	"Schedule":             {{"Schedule", "Cron"}},
	"Static Port":          {{"ReservedPorts"}},
	"Template":             {{"Templates"}, {"Wait"}},
}

// A choice is the parts that a diff's objects of one name may stand for.
type choice struct {
	touched, untouched []*part
	// single is set if the name leaves no doubt.
	single bool
}

func (p *part) choice(name string) *choice {
	paths := aliases[name]
	if paths == nil {
		paths = []diag.Path{{name}, {name + "s"}}
	}
	var parts []*part
	single := true
	for _, path := range paths {
		if p.typ.Field(path[0]) == nil {
			continue
		}
		switch found := p.at(path...); {
		case found.typ != nil && found.typ.Elem.Is(rewrite.ShapeStruct) && name != path[0], name == "Paths":
			_, members := found.members()
			parts, single = append(parts, members...), false
		case found.before != nil || found.after != nil:
			parts = append(parts, found)
		}
	}
	c := &choice{single: single && len(parts) == 1}
	for _, part := range parts {
		if part.touched() {
			c.touched = append(c.touched, part)
		} else {
			c.untouched = append(c.untouched, part)
		}
	}
	return c
}

// pick returns the touched part that object stands for, or nil. A diff gives
// no indexes, so it goes by content, and a tie goes to the author.
func (c *choice) pick(object *rewrite.Value) *part {
	if c.single && len(c.touched) == 1 {
		return c.touched[0]
	}
	best, score := likest(c.touched, object)
	if best == nil {
		return nil
	}
	if rival, rivalScore := likest(c.untouched, object); rival != nil && rivalScore >= score {
		return nil
	}
	return best
}

func likest(parts []*part, object *rewrite.Value) (best *part, bestScore int) {
	for _, p := range parts {
		if score, possible := p.likeness(object); possible && (best == nil || score > bestScore) {
			best, bestScore = p, score
		}
	}
	return best, bestScore
}

// likeness counts the fields on which object and p agree, less those that only
// object has, which the server may have filled. A contradiction rules p out.
func (p *part) likeness(object *rewrite.Value) (score int, possible bool) {
	block, side := p.after, "New"
	if typeOf(object) == typeDeleted {
		block, side = p.before, "Old"
	}
	if block == nil {
		return 0, false
	}
	for _, f := range object.Get("Fields").Items() {
		name, shown := p.nameOf(f), f.Get(side).Text()
		switch own := block.Get(name); {
		case own.Text() == shown:
			score++
		case name == "Name" && own == nil && p.name() == "WorkloadIdentity" && shown != "default":
			return 0, false
		case own.IsZero(), name == "Name" && strings.Contains(own.Text(), "${"):
			score--
		default:
			return 0, false
		}
	}
	return score, true
}

// nameOf returns the name of a field of p's entry as the API spells it: the server has a link's Url.
func (p *part) nameOf(f *rewrite.Value) string {
	name := f.Get("Name").Text()
	if known := p.typ.Field(name); known != nil {
		return known.Name
	}
	return name
}

// leaves returns the touched values of p under the names that a diff gives
// to fields: Count, Meta[key], and logging[0][type] within a Config.
func (p *part) leaves() map[string]*part {
	leaves := map[string]*part{}
	var flatten func(name string, p *part)
	flatten = func(name string, p *part) {
		if !p.touched() {
			return
		}
		if leaves[name] == nil {
			leaves[name] = p
		}
		if p.typ.Is(rewrite.ShapeStruct) || (p.typ != nil && p.typ.Elem.Is(rewrite.ShapeStruct)) {
			return
		}
		steps, members := p.members()
		for i, member := range members {
			flatten(name+"["+steps[i]+"]", member)
		}
	}
	steps, members := p.members()
	for i, member := range members {
		flatten(steps[i], member)
	}
	return leaves
}
