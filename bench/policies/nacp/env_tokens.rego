package env_tokens

errors contains msg if {
	some group in input.job.TaskGroups
	some task in group.Tasks
	some name, _ in task.Env
	endswith(name, "_TOKEN")
	msg := sprintf("task %q has %s in plain text", [task.Name, name])
}
