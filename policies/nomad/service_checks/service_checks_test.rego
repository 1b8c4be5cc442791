package service_checks_test

import data.lib.fixture_test as fixture
import data.service_checks

test_group_service if {
	found := _run(fixture.group({"Services": [{"Name": "a", "Checks": [{"Type": "tcp"}]}, {"Name": "b"}]}), {})
	fixture.paths(found) == {["TaskGroups", 0, "Services", 1]}
}

test_task_service if fixture.paths(_run(fixture.task({"Services": [{}]}), {})) == {fixture.at(["Services", 0])}

test_batch_jobs_only_if_listed if {
	given := fixture.amended(fixture.group({"Services": [{"Name": "a"}]}), {"Type": "batch"})

	_run(given, {}) == set()
	count(_run(given, {"job_types": ["batch"]})) == 1
}

test_connect[name] if {
	some name, connect in {"sidecar": {"SidecarService": {"DisableDefaultTCPCheck": false}}, "gateway": {"Gateway": {}}}
	given := fixture.group({"Services": [{"Name": "a", "Connect": connect}]})

	_run(given, {}) == set()
	count(_run(given, {"trust_connect": false})) == 1
}

test_sidecar_without_its_check if {
	service := {"Name": "a", "Connect": {"SidecarService": {"DisableDefaultTCPCheck": true}}}
	count(_run(fixture.group({"Services": [service]}), {})) == 1
}

_run(given, params) := results if {
	results := service_checks.deny with input as given
		with data.admissiond as fixture.settings("service_checks", params)
}
