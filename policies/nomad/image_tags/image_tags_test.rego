package image_tags_test

import data.image_tags
import data.lib.fixture_test as fixture

digest := "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

test_refused[reference] if {
	some reference in [
		"redis", "redis:latest", "redis:LATEST", "localhost:5000/redis", "redis:latest-alpine", "nginx:alpine",
		"redis:${NOMAD_META_version}", "${X}", "redis:v${NOMAD_envoy_version}", "redis@sha256:${X}", ["redis:7"],
	]
	found := _run(fixture.config({"image": reference}), {})

	count(found) == 1
	fixture.paths(found) == {fixture.at(["Config", "image"])}
}

test_allowed[reference] if {
	some reference in [
		"redis:7.4.1", "localhost:5000/redis:7-alpine", "${X}/redis:7", "oci-archive:redis.tar",
		concat("", ["redis:latest", digest]), concat("", ["${X}", digest]),
	]
	_run(fixture.config({"image": reference}), {}) == set()
}

test_own_list if {
	count(_run(fixture.config({"image": "web:1-SNAPSHOT"}), {"floating": ["*-SNAPSHOT"]})) == 1
}

test_require_digest if {
	count(_run(fixture.config({"image": "redis:7.4.1"}), {"require_digest": true})) == 1
	_run(fixture.config({"image": concat("", ["redis", digest])}), {"require_digest": true}) == set()
}

test_connect_sidecar if {
	_run(fixture.connect({}), {"require_digest": true}) == set()
	_run(fixture.connect({"Config": {"image": "envoyproxy/envoy:v${NOMAD_envoy_version}"}}), {}) == set()
	count(_run(fixture.connect({"Config": {"image": "envoyproxy/envoy"}}), {})) == 1
}

test_task_without_an_image if _run(fixture.config({"command": "true"}), {}) == set()

_run(given, params) := results if {
	results := image_tags.deny with input as given
		with data.admissiond as fixture.settings("image_tags", params)
}
