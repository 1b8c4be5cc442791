package default_resources_test

import data.default_resources
import data.lib.fixture_test as fixture

test_amounts if {
	_run(fixture.task({}), {"cpu": 250}) == {
		{"op": "default", "path": fixture.at(["Resources", "CPU"]), "value": 250},
		{"op": "default", "path": fixture.at(["Resources", "MemoryMB"]), "value": 512},
	}
}

test_memory_stays_within_memory_max[limit] if {
	some limit, memory in {400: 400, 1024: 512, -1: 512}
	patches := _run(fixture.task({"Resources": {"MemoryMaxMB": limit}}), {})
	{"op": "default", "path": fixture.at(["Resources", "MemoryMB"]), "value": memory} in patches
}

test_connect_sidecar_keeps_its_own if _run(fixture.connect({}), {}) == set()

_run(given, params) := results if {
	results := default_resources.mutate with input as given
		with data.admissiond as fixture.settings("default_resources", params)
}
