# METADATA
# title: Resource and count ceilings
# description: Caps what one task may reserve or grow to, and how many allocations a group may have or scale to.
# entrypoint: true
package ceilings

import data.lib.config
import data.lib.settings

defaults := {"cpu": 32000, "cores": 16, "memory": 65536, "disk": 102400, "count": 500}

params := settings.params("ceilings", defaults)

deny contains {"msg": msg, "path": ask.path, "hint": hint} if {
	some ask in _asks
	limit := params[ask.limit]
	ask.amount > limit
	msg := sprintf("%s %q sets %s to %v, above the ceiling of %v", [ask.kind, ask.name, ask.field, ask.amount, limit])
	hint := sprintf("lower %s to %v or less", [ask.field, limit])
}

# To Nomad, -1 means no limit.
deny contains {"msg": msg, "path": array.concat(t.path, ["Resources", "MemoryMaxMB"]), "hint": hint} if {
	some t in input.tasks
	t.task.Resources.MemoryMaxMB == -1
	msg := sprintf("task %q may not use unlimited memory", [t.task.Name])
	hint := sprintf("set memory_max to %v or less", [params.memory])
}

deny contains {"msg": msg, "path": setting.path, "hint": "use memory_max in the resources block"} if {
	some setting in _hard_limits
	not _number(setting.value)
	msg := sprintf("the memory_hard_limit of task %q is not a plain number", [setting.task])
}

_asks contains _ask("task", t.task.Name, field, limit, amount, array.concat(t.path, ["Resources", key])) if {
	some t in input.tasks
	some [key, field, limit] in [
		["CPU", "cpu", "cpu"],
		["Cores", "cores", "cores"],
		["MemoryMB", "memory", "memory"],
		["MemoryMaxMB", "memory_max", "memory"],
	]
	amount := t.task.Resources[key]
}

_asks contains _ask("task", setting.task, setting.name, "memory", _number(setting.value), setting.path) if {
	some setting in _hard_limits
}

_asks contains _ask("group", group.Name, field, limit, amount, array.concat(["TaskGroups", g], steps)) if {
	some g, group in input.job.TaskGroups
	some [steps, field, limit] in [
		[["Count"], "count", "count"],
		[["Scaling", "Max"], "scaling max", "count"],
		[["EphemeralDisk", "SizeMB"], "ephemeral_disk size", "disk"],
	]
	amount := object.get(group, steps, 0)
}

_asks contains _ask("region", region.Name, "count", "count", region.Count, ["Multiregion", "Regions", r, "Count"]) if {
	some r, region in input.job.Multiregion.Regions
}

_ask(kind, name, field, limit, amount, path) := {
	"kind": kind, "name": name, "field": field,
	"limit": limit, "amount": amount, "path": path,
}

# Docker's own limit, which wins over memory_max when it is higher.
_hard_limits := config.settings(["memory_hard_limit"])

_number(value) := value if is_number(value)

_number(value) := to_number(value) if {
	is_string(value)
	regex.match(`^(0|[1-9][0-9]{0,14})$`, value)
}
