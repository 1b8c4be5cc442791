# METADATA
# title: No floating image tags
# description: An image needs a digest or a tag that names a release, so that a restart runs the same code.
# entrypoint: true
package image_tags

import data.lib.image
import data.lib.settings
import data.lib.text

defaults := {
	"floating": [
		"latest", "latest-*", "*-latest", "stable", "stable-*", "lts", "lts-*",
		"main", "master", "dev", "edge", "nightly", "alpine", "slim",
	],
	"require_digest": false,
}

params := settings.params("image_tags", defaults)

deny contains {"msg": msg, "path": use.path, "hint": "end the image in @sha256:DIGEST"} if {
	params.require_digest
	some use in _unpinned
	msg := sprintf("the image of task %q has no digest", [use.task.Name])
}

deny contains {"msg": msg, "path": use.path, "hint": "name a release, such as :1.4.2, or a digest"} if {
	not params.require_digest
	some use in _unpinned
	tag := image.tag(use.reference)
	text.matches_any(lower(tag), [lower(pattern) | some pattern in params.floating])
	msg := sprintf("task %q uses the floating image tag %q", [use.task.Name, tag])
}

deny contains {"msg": msg, "path": use.path, "hint": "write the tag out, or use an HCL variable"} if {
	not params.require_digest
	some use in _unpinned
	not image.tag(use.reference)
	not _follows_consul(use)
	msg := sprintf("the image tag of task %q is not known until the task starts", [use.task.Name])
}

_unpinned contains use if {
	some use in image.used
	not image.pinned(use.reference)
	not image.archive(use.reference)
}

# For a Connect task, Nomad fills in the Envoy release that Consul supports.
_follows_consul(use) if {
	startswith(use.task.Kind, "connect-")
	not startswith(use.task.Kind, "connect-native:")
	is_string(use.reference)
	image.tag(replace(use.reference, "${NOMAD_envoy_version}", "0"))
}
