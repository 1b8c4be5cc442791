package cpu

deny contains {"msg": msg, "path": array.concat(t.path, ["Resources", "CPU"])} if {
	some t in input.tasks
	t.task.Resources.CPU > 4000
	msg := sprintf("task %q takes a whole machine", [t.task.Name])
}
