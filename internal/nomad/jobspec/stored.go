package jobspec

import "github.com/admissiond/admissiond/rewrite"

// RestoreUpdate mends the job-level update block of a job that has been stored.
// Nomad copies the block into the groups, and keeps only two of its fields; the
// rest come back as zeros, and a job that met a policy would no longer seem to.
// They are taken back from the groups, where all of those agree.
func RestoreUpdate(job *rewrite.Value) *rewrite.Value {
	update, groups := job.Get("Update"), job.Get("TaskGroups")
	if check := update.Get("HealthCheck"); check.IsNull() || !check.IsZero() { // no author leaves it empty
		return job
	}
	for name, value := range groups.Item(0).Get("Update").Members() {
		shared := name != "Stagger" && name != "MaxParallel"
		for _, group := range groups.Items() {
			shared = shared && group.Get("Update").Get(name).Equal(value)
		}
		if shared {
			update = update.With(name, value)
		}
	}
	return job.With("Update", update)
}
