package superuser

deny contains {"msg": msg, "path": array.concat(t.path, ["User"])} if {
	some t in input.tasks
	t.task.User in {"0", "root"}
	msg := sprintf("task %q is the superuser", [t.task.Name])
}
