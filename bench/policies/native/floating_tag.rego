package floating_tag

deny contains {"msg": msg, "path": array.concat(t.path, ["Config", "image"])} if {
	some t in input.tasks
	endswith(t.task.Config.image, ":main")
	msg := sprintf("task %q follows a branch", [t.task.Name])
}
