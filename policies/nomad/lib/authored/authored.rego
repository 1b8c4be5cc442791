# METADATA
# description: Tells what the author wrote from what Nomad filled in, which input.job cannot.
package lib.authored

# METADATA
# description: True if the job, the named group or one of its tasks gives one of the fields in a block of that name.
sets_any(group_name, block, fields) if {
	some holder in _holders(group_name)
	some field in fields
	holder[block][field] != null
}

_holders(group_name) := array.concat([input.submitted], [holder |
	some group in input.submitted.TaskGroups
	group.Name == group_name
	some holder in array.concat([group], [task | some task in group.Tasks])
])
