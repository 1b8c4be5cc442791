package image_origin

deny contains {"msg": msg, "path": array.concat(t.path, ["Config", "image"])} if {
	some t in input.tasks
	t.task.Driver == "docker"
	not startswith(t.task.Config.image, "images.example.org/")
	msg := sprintf("task %q runs a foreign image", [t.task.Name])
}
