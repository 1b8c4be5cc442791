package cpu

errors contains msg if {
	some group in input.job.TaskGroups
	some task in group.Tasks
	task.Resources.CPU > 4000
	msg := sprintf("task %q takes a whole machine", [task.Name])
}
