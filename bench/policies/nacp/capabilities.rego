package capabilities

errors contains msg if {
	some group in input.job.TaskGroups
	some task in group.Tasks
	"sys_admin" in task.Config.cap_add
	msg := sprintf("task %q asks for sys_admin", [task.Name])
}
