package drivers_test

import data.drivers
import data.lib.fixture_test as fixture

test_raw_exec_is_refused if {
	_run(fixture.task({"Driver": "raw_exec"}), {}) == {{
		"msg": `task "web" may not use raw_exec`,
		"path": fixture.at(["Driver"]),
		"hint": "drivers allowed in this namespace: docker, podman, exec, exec2, java, qemu",
	}}
}

test_docker_is_allowed if _run(fixture.task({}), {}) == set()

test_connect_sidecar_counts if {
	fixture.paths(_run(fixture.connect({"Driver": "raw_exec"}), {})) == {array.concat(fixture.sidecar_path, ["Driver"])}
}

test_namespace_has_its_own_list if {
	params := {"namespaces": {"infra": {"allowed": ["raw_exec"]}}}
	raw := fixture.task({"Driver": "raw_exec"})

	_run(fixture.amended(raw, {"Namespace": "infra"}), params) == set()
	count(_run(fixture.amended(fixture.task({}), {"Namespace": "infra"}), params)) == 1
	count(_run(raw, params)) == 1
}

test_empty_list_allows_nothing if {
	some finding in _run(fixture.task({}), {"allowed": []})
	finding.hint == "drivers allowed in this namespace: none"
}

_run(given, params) := results if {
	results := drivers.deny with input as given
		with data.admissiond as fixture.settings("drivers", params)
}
