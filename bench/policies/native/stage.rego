package stage

mutate contains {"op": "default", "path": array.concat(t.path, ["Env", "STAGE"]), "value": "live"} if {
	some t in input.tasks
}
