package jobspec

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/admissiond/admissiond/rewrite"
)

// variables are what Nomad fills into the name of a group's service when it takes the job.
type variables struct {
	jobID, jobName, region, groupName string
	jobMeta, groupMeta                func() map[string]string
}

var reference = regexp.MustCompile(`\$\{[\w.-]+\}`)

func variablesOf(view *rewrite.Value) variables {
	return variables{
		jobID: view.Get("ID").Text(), jobName: view.Get("Name").Text(), region: view.Get("Region").Text(),
		jobMeta: metaOf(view),
	}
}

func (v variables) in(group *rewrite.Value) variables {
	v.groupName, v.groupMeta = group.Get("Name").Text(), metaOf(group)
	return v
}

// metaOf indexes a block's Meta on first use, since each of many services may refer to it.
func metaOf(block *rewrite.Value) func() map[string]string {
	return sync.OnceValue(func() map[string]string {
		meta := map[string]string{}
		for key, value := range block.Get("Meta").Members() {
			meta[key] = value.Text()
		}
		return meta
	})
}

// expand fills in the variables of a service's name. The result is certain if
// there are none to fill in, as in a stored job: the set differs between versions of Nomad.
func (v variables) expand(name string) (expanded string, certain bool) {
	if !strings.Contains(name, "${") {
		return name, true
	}
	expanded = clip(reference.ReplaceAllStringFunc(clip(name), func(ref string) string {
		if value := v.lookUp(ref[len("${") : len(ref)-len("}")]); value != "" {
			return clip(value)
		}
		return ref
	}))
	return expanded, expanded == name && !strings.Contains(name, "${NOMAD_")
}

func (v variables) lookUp(name string) string {
	switch name {
	case "JOB", "NOMAD_JOB_NAME":
		return v.jobName
	case "TASKGROUP", "NOMAD_GROUP_NAME":
		return v.groupName
	case "TASK":
		return "group"
	case "BASE":
		return clip(v.jobName) + "-" + clip(v.groupName) + "-group"
	case "NOMAD_JOB_ID":
		return v.jobID
	case "NOMAD_REGION":
		return v.region
	}
	if key, isMeta := strings.CutPrefix(name, "NOMAD_META_"); isMeta {
		return cmp.Or(v.groupMeta()[key], v.jobMeta()[key])
	}
	return ""
}
