package functions_test

import data.functions

_lists := {"minion": ["test.ping", "state.show_*"], "runner": ["jobs.active"], "wheel": []}

test_listed_function_is_allowed if _run({"client": "local", "fun": "test.ping"}, _lists) == set()

test_pattern_covers_its_functions if _run({"client": "ssh", "fun": "state.show_sls"}, _lists) == set()

test_other_function_is_refused if {
	_run({"client": "local_async", "fun": "cmd.run"}, _lists) == {{
		"msg": `minion function "cmd.run" is not allowed`,
		"path": ["fun"],
		"hint": "the allowed ones are under functions.params.minion in data.yaml",
	}}
}

test_dot_is_no_wildcard if count(_run({"client": "local", "fun": "testxping"}, _lists)) == 1

test_each_kind_has_its_own_list if {
	_run({"client": "runner_async", "fun": "jobs.active"}, _lists) == set()
	count(_run({"client": "runner", "fun": "test.ping"}, _lists)) == 1
	count(_run({"client": "wheel", "fun": "jobs.active"}, _lists)) == 1
}

test_missing_list_allows_nothing if count(_run({"client": "local", "fun": "test.ping"}, {})) == 1

test_raw_shell_is_refused if {
	some finding in _run({"client": "ssh", "fun": "test.ping", "options": {"raw_shell": true}}, _lists)
	finding.path == ["options", "raw_shell"]
}

_run(command, params) := results if {
	results := functions.deny with input as {"command": object.union({"options": {}}, command)}
		with data.admissiond as {"policies": {"functions": {"params": params}}}
}
