// Package jobspec knows the structure of a Nomad job: its fields, their
// defaults, and what a block inherits from the one around it.
package jobspec

import (
	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/rewrite"
)

// Job is the type of a job, as the nomad/api of this build declares it.
var Job = withListKeys(rewrite.TypeOf[api.Job]())

// withListKeys identifies the list items that have no Name.
func withListKeys(job *rewrite.Type) *rewrite.Type {
	group := job.Child("TaskGroups").Elem
	group.Child("Tasks").Elem.Child("Templates").Elem.Key = "DestPath"
	group.Child("Networks").Elem.Child("DynamicPorts").Elem.Key = "Label"
	return job
}
