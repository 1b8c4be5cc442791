package image_origin

errors contains msg if {
	some group in input.job.TaskGroups
	some task in group.Tasks
	task.Driver == "docker"
	not startswith(task.Config.image, "images.example.org/")
	msg := sprintf("task %q runs a foreign image", [task.Name])
}
