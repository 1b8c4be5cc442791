package capabilities

deny contains {"msg": msg, "path": array.concat(t.path, ["Config", "cap_add"])} if {
	some t in input.tasks
	"sys_admin" in t.task.Config.cap_add
	msg := sprintf("task %q asks for sys_admin", [t.task.Name])
}
