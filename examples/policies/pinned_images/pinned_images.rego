# METADATA
# title: No latest images
# description: The path of a finding is what gives its author a field and a line.
# entrypoint: true
package pinned_images

deny contains finding if {
	some t in input.tasks
	endswith(t.task.Config.image, ":latest")

	finding := {
		"msg": sprintf("task %q would run whatever is newest when it restarts", [t.task.Name]),
		"path": array.concat(t.path, ["Config", "image"]),
		"hint": "name a version or a digest",
	}
}
