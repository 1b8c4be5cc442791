package default_restart_test

import data.default_restart
import data.lib.fixture_test as fixture

test_block if {
	_run(fixture.group({"RestartPolicy": {"Attempts": null, "RenderTemplates": true}}), {"interval": "1m"}) == {{
		"op": "default",
		"path": ["TaskGroups", 0, "RestartPolicy"],
		"value": {"Attempts": 3, "Interval": 60000000000, "Delay": 15000000000, "Mode": "fail"},
	}}
}

test_never_mixes_with_the_authors if {
	_run(fixture.group({"RestartPolicy": {"Attempts": 0}}), {}) == set()
	_run(fixture.task({"RestartPolicy": {"Attempts": 100}}), {}) == set()
}

test_each_group_by_itself if {
	given := fixture.job({"TaskGroups": [{"Name": "a", "RestartPolicy": {"Attempts": 1}}, {"Name": "b"}]})
	fixture.paths(_run(given, {})) == {["TaskGroups", 1, "RestartPolicy"]}
}

test_batch_job if _run(fixture.amended(fixture.group({}), {"Type": "batch"}), {}) == set()

_run(given, params) := results if {
	results := default_restart.mutate with input as given
		with data.admissiond as fixture.settings("default_restart", params)
}
