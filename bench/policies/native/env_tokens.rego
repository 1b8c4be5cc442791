package env_tokens

deny contains {"msg": msg, "path": array.concat(t.path, ["Env", name])} if {
	some t in input.tasks
	some name, _ in t.task.Env
	endswith(name, "_TOKEN")
	msg := sprintf("task %q has %s in plain text", [t.task.Name, name])
}
