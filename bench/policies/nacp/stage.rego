package stage

patch contains {"op": "add", "path": pointer, "value": "live"} if {
	some i, group in input.job.TaskGroups
	some j, task in group.Tasks
	not task.Env.STAGE
	pointer := sprintf("/TaskGroups/%d/Tasks/%d/Env/STAGE", [i, j])
}
