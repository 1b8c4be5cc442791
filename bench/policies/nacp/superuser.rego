package superuser

errors contains msg if {
	some group in input.job.TaskGroups
	some task in group.Tasks
	task.User in {"0", "root"}
	msg := sprintf("task %q is the superuser", [task.Name])
}
