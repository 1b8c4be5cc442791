package jobspec

import (
	"slices"
	"sync"

	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// alternatives are the pairs of fields of which a block may set only one.
var alternatives = map[string][2]string{
	"Resources":          {"CPU", "Cores"},
	"PeriodicConfig":     {"Spec", "Specs"},
	"Template":           {"SourcePath", "EmbeddedTmpl"},
	"DisconnectStrategy": {"LostAfter", "StopOnClientAfter"},
}

var (
	batchTypes    = []string{api.JobTypeBatch, api.JobTypeSysbatch}
	perNodeTypes  = []string{api.JobTypeSystem, api.JobTypeSysbatch}
	unmovingTypes = []string{api.JobTypeBatch, api.JobTypeSystem, api.JobTypeSysbatch}
)

// settledByType lists the types of job that leave no choice about a field:
// Nomad refuses such a job if it has the block. Count is 1 for each node.
var settledByType = map[FieldID][]string{
	{"Job", "Update"}:                 batchTypes,
	{"TaskGroup", "Update"}:           batchTypes,
	{"Job", "Migrate"}:                unmovingTypes,
	{"TaskGroup", "Migrate"}:          unmovingTypes,
	{"Job", "Reschedule"}:             perNodeTypes,
	{"TaskGroup", "ReschedulePolicy"}: perNodeTypes,
	{"TaskGroup", "Count"}:            perNodeTypes,
	{"Job", "Spreads"}:                {api.JobTypeSystem},
	{"TaskGroup", "Spreads"}:          {api.JobTypeSystem},
	{"Job", "Affinities"}:             {api.JobTypeSystem},
	{"TaskGroup", "Affinities"}:       {api.JobTypeSystem},
	{"Task", "Affinities"}:            {api.JobTypeSystem},
}

// A supply is what the tables say about one field.
type supply struct {
	settledBy []string
	// isAlternative means that [hasAlternative] may hold.
	isAlternative bool
	from          []Origin
}

// supplies holds the few fields that anything can settle, so that each step of a path needs one look-up.
var supplies = sync.OnceValue(func() map[*rewrite.Field]supply {
	all := map[*rewrite.Field]supply{}
	for block, l := range layouts {
		for _, slot := range l.slots {
			id, pair := FieldID{block, slot.Name}, alternatives[block]
			s := supply{settledBy: settledByType[id], isAlternative: id == groupCount || slices.Contains(pair[:], id.Name)}
			if inherited := inheritance[id]; inherited.How != Derived {
				s.from = inherited.From
			}
			if s.settledBy != nil || s.isAlternative || s.from != nil {
				all[slot.Field] = s
			}
		}
	}
	return all
})

// Supplied reports whether the author has settled the unset field at path in
// another way, so that a default for it would override their choice or break the job:
// an enclosing block sets it, its alternative is set, or the job's type rules it out.
func Supplied(job *rewrite.Value, path diag.Path) bool {
	var room [8]namedBlock
	blocks, value, t := room[:0], job, Job
	for i, step := range path {
		field := t.Field(step)
		if field == nil {
			value, t = value.At(diag.Path{step}), t.Child(step)
			continue
		}
		blocks = append(blocks, namedBlock{t.Name, value})
		s := supplies()[field]
		if s.settledBy != nil && slices.Contains(s.settledBy, typeOf(job).Text()) {
			return true
		}
		if s.isAlternative && hasAlternative(value, FieldID{t.Name, field.Name}) {
			return true
		}
		for _, from := range s.from {
			if isSet(innermost(blocks, from.Block).At(from.Path), field, path[i+1:]) {
				return true
			}
		}
		value, t = value.At(diag.Path{field.Name}), field.Type
	}
	return false
}

// A namedBlock is a struct of nomad/api that a path leads through.
type namedBlock struct {
	name  string
	value *rewrite.Value
}

// innermost returns the last of blocks that has the name, or nil.
func innermost(blocks []namedBlock, name string) *rewrite.Value {
	for _, block := range slices.Backward(blocks) {
		if block.name == name {
			return block.value
		}
	}
	return nil
}

var groupCount = FieldID{"TaskGroup", "Count"}

func hasAlternative(block *rewrite.Value, field FieldID) bool {
	if field == groupCount {
		return !block.Get("Scaling").Get("Min").IsNull()
	}
	pair := alternatives[field.Block]
	i := slices.Index(pair[:], field.Name)
	return i >= 0 && !block.Get(pair[1-i]).IsZero()
}

// isSet reports whether value, which is of the given field, sets what lies at path below it.
func isSet(value *rewrite.Value, field *rewrite.Field, path diag.Path) bool {
	if len(path) == 0 {
		return !field.Unset(value)
	}
	if inner := field.Type.Field(path[0]); inner != nil {
		return isSet(value.Get(inner.Name), inner, path[1:])
	}
	return !value.At(path).IsNull()
}
