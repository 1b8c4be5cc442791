package count_limit

errors contains msg if {
	some group in input.job.TaskGroups
	group.Count > 25
	msg := sprintf("group %q is too large", [group.Name])
}
