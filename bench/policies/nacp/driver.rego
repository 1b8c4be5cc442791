package driver

errors contains msg if {
	some group in input.job.TaskGroups
	some task in group.Tasks
	task.Driver in {"java", "raw_exec"}
	msg := sprintf("task %q may not use %s", [task.Name, task.Driver])
}
