package jobspec_test

import (
	"testing"

	"github.com/admissiond/admissiond/internal/nomad/jobspec"
)

func TestFieldsCountsEveryBlockInFull(t *testing.T) {
	t.Parallel()
	job := parse(t, `{"Meta":{"a":"b"},"Newer":[{}],"Update":null,"TaskGroups":[
		{"Volumes":{"data":{}},"Tasks":[{},{"Resources":{},"Config":{"a":{}}}]}]}`)
	group := jobspec.Job.Child("TaskGroups").Elem
	task := group.Child("Tasks").Elem
	want := len(jobspec.Job.Fields) + len(group.Fields) + len(group.Child("Volumes").Elem.Fields) +
		2*len(task.Fields) + len(task.Child("Resources").Fields)
	if got := jobspec.Fields(job); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
