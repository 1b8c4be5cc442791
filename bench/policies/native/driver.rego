package driver

deny contains {"msg": msg, "path": array.concat(t.path, ["Driver"])} if {
	some t in input.tasks
	t.task.Driver in {"java", "raw_exec"}
	msg := sprintf("task %q may not use %s", [t.task.Name, t.task.Driver])
}
