# METADATA
# title: Allowed drivers
# description: Tasks may use only the drivers that their namespace is given.
package drivers

deny contains {"msg": msg, "path": array.concat(t.path, ["Driver"]), "hint": "use docker or exec"} if {
	some t in input.tasks
	t.task.Driver == "raw_exec"
	msg := sprintf("task %q may not use raw_exec", [t.task.Name])
}
