package house

deny contains {"msg": msg, "path": array.concat(t.path, ["User"]), "hint": "use another user"} if {
	some t in input.tasks
	t.task.User == "root"
	msg := sprintf("%s may not run as root", [object.get(input.job, ["Meta", "title"], "this job")])
}

warn contains {"msg": sprintf("%s is a poor title", [input.job.Meta.title]), "path": ["Meta", "title"]}

mutate contains {"op": "default", "path": ["Meta", "owner"], "value": "platform"}
