package pinned_images_test

import data.pinned_images

task_with(image) := {"task": {"Name": "web", "Config": {"image": image}}, "path": ["TaskGroups", 0, "Tasks", 0]}

test_latest_is_denied_at_the_image if {
	some finding in pinned_images.deny with input.tasks as [task_with("nginx:latest")]
	finding.path == ["TaskGroups", 0, "Tasks", 0, "Config", "image"]
}

test_a_version_is_allowed if {
	count(pinned_images.deny) == 0 with input.tasks as [task_with("nginx:1.29")]
}
