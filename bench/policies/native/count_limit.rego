package count_limit

deny contains {"msg": msg, "path": ["TaskGroups", i, "Count"]} if {
	some i, group in input.job.TaskGroups
	group.Count > 25
	msg := sprintf("group %q is too large", [group.Name])
}
