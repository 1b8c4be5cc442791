package default_update_test

import data.default_update
import data.lib.fixture_test as fixture

test_block if {
	_fields(fixture.group({"Count": 5}), {"max_parallel": 2}) == {
		"MaxParallel": 2,
		"AutoRevert": true,
		"MinHealthyTime": 10000000000,
		"HealthyDeadline": 300000000000,
		"ProgressDeadline": 600000000000,
	}
}

test_max_parallel_follows_a_low_count[groups] if {
	some groups, parallel in {0: 1, 2: 2}
	_fields(fixture.group({"Count": groups}), {"max_parallel": 3}).MaxParallel == parallel
}

test_times_are_never_mixed_with_the_authors if {
	given := fixture.job({"Update": {"HealthyDeadline": 1}, "TaskGroups": [{"Name": "api", "Count": 1}]})
	object.keys(_fields(given, {})) == {"MaxParallel", "AutoRevert"}
}

test_only_services[kind] if {
	some kind in ["batch", "sysbatch", "system"]
	_run(fixture.amended(fixture.group({}), {"Type": kind}), {}) == set()
}

_fields(given, params) := object.union_n([patch.value |
	some patch in _run(given, params)
	patch.op == "default"
	patch.path == ["TaskGroups", 0, "Update"]
])

_run(given, params) := results if {
	results := default_update.mutate with input as given
		with data.admissiond as fixture.settings("default_update", params)
}
