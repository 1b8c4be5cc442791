package jobspec_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

func TestSupplied(t *testing.T) {
	t.Parallel()
	job := parse(t, `{
		"Meta": {"team": "", "a/b": "1"}, "Update": {"AutoRevert": false, "Canary": null},
		"Reschedule": {"Attempts": 0}, "Migrate": {"MaxParallel": 2}, "VaultNamespace": "v", "ConsulNamespace": "",
		"Periodic": {"Specs": ["@daily"]},
		"TaskGroups": [
			{
				"Meta": {"tier": "front"}, "RestartPolicy": {"Attempts": 0}, "Scaling": {"Min": 0}, "Consul": {"Cluster": "east", "Partition": ""},
				"Services": [{"PortLabel": "http", "CheckRestart": {"Limit": 3, "IgnoreWarnings": false}, "Checks": [{}]}],
				"Tasks": [
					{"Resources": {"Cores": 2}, "Templates": [{"SourcePath": "in"}]},
					{"Resources": {"CPU": 200}},
					{"Resources": {"Cores": 0}}
				]
			},
			{"Scaling": {"Max": 5}, "Tasks": [{}]}
		]}`)
	for pointer, want := range map[string]bool{
		"/Meta/owner":                             false,
		"/Update/Canary":                          false,
		"/Periodic/Spec":                          true,
		"/TaskGroups/0/Meta/team":                 true,
		"/TaskGroups/0/Meta/a~1b":                 true,
		"/TaskGroups/0/Meta/Team":                 false,
		"/TaskGroups/0/Update/AutoRevert":         true,
		"/taskgroups/0/update/autorevert":         true,
		"/TaskGroups/0/Update/Canary":             false,
		"/TaskGroups/0/ReschedulePolicy/Attempts": true,
		"/TaskGroups/0/ReschedulePolicy/Delay":    false,
		"/TaskGroups/0/Migrate/MaxParallel":       true,
		"/TaskGroups/0/Consul/Namespace":          false,
		"/TaskGroups/0/Count":                     true,
		"/TaskGroups/1/Count":                     false,

		"/TaskGroups/0/Tasks/0/Meta/team":                true,
		"/TaskGroups/0/Tasks/0/Meta/tier":                true,
		"/TaskGroups/1/Tasks/0/Meta/tier":                false,
		"/TaskGroups/0/Tasks/0/Env/team":                 false,
		"/TaskGroups/0/Tasks/0/Config/Meta/team":         false,
		"/TaskGroups/0/Tasks/0/RestartPolicy/Attempts":   true,
		"/TaskGroups/1/Tasks/0/RestartPolicy/Attempts":   false,
		"/TaskGroups/0/Tasks/0/Vault/Namespace":          true,
		"/TaskGroups/0/Tasks/0/Consul/Cluster":           true,
		"/TaskGroups/0/Tasks/0/Consul/Partition":         false,
		"/TaskGroups/0/Tasks/0/Templates/0/EmbeddedTmpl": true,
		"/TaskGroups/0/Tasks/0/Resources/CPU":            true,
		"/TaskGroups/0/Tasks/0/Resources/MemoryMB":       false,
		"/TaskGroups/0/Tasks/1/Resources/Cores":          true,
		"/TaskGroups/0/Tasks/2/Resources/CPU":            false,
		"/TaskGroups/7/Tasks/7/Resources/CPU":            false,

		"/TaskGroups/0/Services/0/Meta/team":                            false,
		"/TaskGroups/0/Services/0/Connect/SidecarTask/Meta/tier":        true,
		"/TaskGroups/0/Services/0/Checks/0/PortLabel":                   true,
		"/TaskGroups/0/Services/0/Checks/0/OnUpdate":                    false,
		"/TaskGroups/0/Services/0/Checks/0/CheckRestart/Limit":          true,
		"/TaskGroups/0/Services/0/Checks/0/CheckRestart/IgnoreWarnings": false,
	} {
		if got := jobspec.Supplied(job, path(t, pointer)); got != want {
			t.Errorf("%s: got %t, want %t", pointer, got, want)
		}
	}
}

// A default is held back from just those types of job that Nomad would refuse with it.
func TestSuppliedKnowsWhatEachTypeOfJobMayHave(t *testing.T) {
	t.Parallel()
	nomad := lab.SharedNomad(t, lab.NomadConfig{})
	for pointer, block := range map[string]string{
		"Update/MaxParallel":     `"Update": {"MaxParallel": 2}`,
		"Migrate/MaxParallel":    `"Migrate": {"MaxParallel": 1}`,
		"ReschedulePolicy/Delay": `"ReschedulePolicy": {"Delay": 30000000000}`,
		"Spreads":                `"Spreads": [{"Attribute": "${node.datacenter}"}]`,
		"Affinities":             `"Affinities": [{"LTarget": "a", "Operand": "=", "RTarget": "b"}]`,
	} {
		for _, jobType := range []string{"service", "batch", "system", "sysbatch"} {
			const job = `{"ID": "job", "Type": %q, "TaskGroups": [{"Name": "g", "Tasks": [%s], %s}]}`
			var reply api.JobValidateResponse
			body := rewrite.Object().With("Job", parse(t, fmt.Sprintf(job, jobType, app, block)))
			if _, err := nomad.API.Raw().Write("/v1/validate/job", body, &reply, nil); err != nil {
				t.Fatal(err)
			}
			without := parse(t, fmt.Sprintf(job, jobType, app, `"Meta": null`))
			if got := jobspec.Supplied(without, path(t, "/TaskGroups/0/"+pointer)); got != (reply.Error != "") {
				t.Errorf("%s of a %s job: got %t, and Nomad says %q", pointer, jobType, got, reply.Error)
			}
		}
	}
}
