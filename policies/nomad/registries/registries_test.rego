package registries_test

import data.lib.fixture_test as fixture
import data.registries

params := {"allowed": ["Registry.example.com", "ghcr.io/acme/", "docker.io/library/redis", "localhost:5000"]}

test_allowed[reference] if {
	some reference in [
		"registry.example.com/shop/web:1", "https://registry.example.com/web", "docker://ghcr.io/acme/web:1",
		"redis:7", "index.docker.io/redis", "localhost:5000/web:1", "ghcr.io/acme/${X}", "ghcr.io/acme/web:${X}",
	]
	_run(fixture.config({"image": reference}), params) == set()
}

test_refused[reference] if {
	some reference in [
		"registry.example.com.evil.test/web", "registry.example.com:8443/web", "evil.test/registry.example.com/web",
		"registry.example.com", "ghcr.io/acme-evil/web", "ghcr.io/acme${X}", "redis-evil", "evil/redis", "redis:${X}",
		"${X}/web:1", "registry.example.com${X}/web", "oci-archive:web.tar", "${meta.image}", 7,
	]
	found := _run(fixture.config({"image": reference}), params)

	count(found) == 1
	fixture.paths(found) == {fixture.at(["Config", "image"])}
}

test_default_is_official_images if {
	_run(fixture.config({"image": "nginx:1.27"}), {}) == set()
	some finding in _run(fixture.config({"image": "someone/nginx:1.27"}), {})
	finding.msg == `task "web" may not pull from "docker.io/someone/nginx"`
}

test_message_holds_no_login if {
	some finding in _run(fixture.config({"image": "https://bob:hunter2@evil.test/web"}), {})
	not contains(finding.msg, "hunter2")
}

test_load_is_an_archive if {
	given := fixture.config({"image": "redis:7", "load": "redis.tar"})

	fixture.paths(_run(given, {})) == {fixture.at(["Config", "load"])}
	_run(given, {"allow_archives": true}) == set()
}

test_default_envoy_is_the_clients_choice if _run(fixture.connect({}), params) == set()

test_sidecar_that_picks_its_own_image[name] if {
	some name, fields in {
		"in config": {"Config": {"image": "evil.test/envoy:1"}},
		"in env": {"Env": {"meta.connect.sidecar_image": "evil.test/envoy:1"}},
		"in a template": {"Templates": [{"Envvars": true}]},
	}
	fixture.paths(_run(fixture.connect(fields), params)) == {array.concat(fixture.sidecar_path, ["Config", "image"])}
}

_run(given, params) := results if {
	results := registries.deny with input as given
		with data.admissiond as fixture.settings("registries", params)
}
