# METADATA
# description: |
#   Reads a task's config block. Nomad does not check that block until a client starts the
#   task, so a value may be of any type, and any string may be an expression.
package lib.config

# METADATA
# description: The settings with one of the given names, in all tasks, as entries that also have task and name.
settings(names) := [object.union(entry, {"task": t.task.Name, "name": name}) |
	some name in names
	name in _in_use
	some t in input.tasks
	t.task.Config[name] != null
	some entry in entries({"path": array.concat(t.path, ["Config"]), "value": t.task.Config}, name)
]

# Most jobs have none of the settings that policies look for, and this spares each a pass over the tasks.
_in_use contains name if {
	some t in input.tasks
	some name, _ in t.task.Config
}

# METADATA
# description: |
#   What parent holds under name, as a list of {path, value}: one for each element of a list,
#   or else one for the value. A block arrives in either form.
entries(parent, name) := [{"path": array.concat(parent.path, [name, i]), "value": value} |
	some i, value in parent.value[name]
	value != null
] if {
	is_array(parent.value[name])
} else := [{"path": array.concat(parent.path, [name]), "value": parent.value[name]}] if {
	parent.value[name] != null
} else := []

# METADATA
# description: True for a string that reaches the driver as it is written.
literal(value) if {
	is_string(value)
	not contains(value, "${")
	not contains(value, "%{")
}

# METADATA
# description: The part of a string that stands before its first expression.
literal_prefix(text) := split(split(text, "${")[0], "%{")[0]

# METADATA
# description: True for the spellings that a driver reads as false.
off(value) if value in {false, "false", "0"}

# METADATA
# description: A value, for a message.
shown(value) := sprintf("%q", [value]) if {
	literal(value)
} else := "a value that only the client can work out"

# METADATA
# description: The fix that takes a setting out. Null for an expression, which may be meant to give an allowed value.
removal(setting) := null if {
	is_string(setting.value)
	not literal(setting.value)
} else := {"op": "remove", "path": setting.path}
