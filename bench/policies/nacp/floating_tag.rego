package floating_tag

errors contains msg if {
	some group in input.job.TaskGroups
	some task in group.Tasks
	endswith(task.Config.image, ":main")
	msg := sprintf("task %q follows a branch", [task.Name])
}
