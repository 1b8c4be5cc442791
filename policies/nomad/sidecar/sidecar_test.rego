package sidecar_test

import data.lib.fixture_test as fixture
import data.sidecar

logs := {
	"Name": "logs",
	"Driver": "docker",
	"Config": {"image": "logs:1"},
	"Templates": [{"DestPath": "local/a", "EmbeddedTmpl": "a", "SourcePath": ""}],
}

test_nothing_without_a_task if _run(fixture.task({}), {}) == set()

test_added_as_a_lifecycle_sidecar if {
	_run(fixture.task({}), {"task": logs}) == {{
		"op": "add",
		"path": ["TaskGroups", 0, "Tasks", "-"],
		"value": object.union(logs, {"Lifecycle": {"Hook": "prestart", "Sidecar": true}}),
	}}
}

test_native_service_keeps_its_task if {
	given := fixture.group({"Tasks": [{"Name": "web"}], "Services": [{"Connect": {"Native": true}}]})
	{"op": "default", "path": ["TaskGroups", 0, "Services", 0, "TaskName"], "value": "web"} in _run(given, {"task": logs})
}

test_batch_job if _run(fixture.amended(fixture.task({}), {"Type": "batch"}), {"task": logs}) == set()

test_dummy_is_stripped if {
	dummy := fixture.task({
		"Name": "logs",
		"User": "nobody",
		"Config": {"image": "busybox:1", "entrypoint": ["sleep"]},
		"Env": {"OFF": "1"},
		"Templates": [{"DestPath": "local/a", "EmbeddedTmpl": "b"}],
	})
	_removed(dummy, {"task": logs}) == {
		fixture.at(["User"]),
		fixture.at(["Config", "entrypoint"]),
		fixture.at(["Env", "OFF"]),
		fixture.at(["Templates", 0]),
	}
}

test_kept_field if _removed(fixture.task({"Name": "logs", "Env": {"A": "1"}}), {"task": logs, "keep": ["Env"]}) == set()

test_stored_copy_is_left_alone if {
	stored := object.union(logs, {
		"Leader": false,
		"Resources": {"CPU": 100},
		"Templates": [{"DestPath": "local/a", "EmbeddedTmpl": "a", "ChangeMode": "restart"}],
	})
	_removed(fixture.task(stored), {"task": logs}) == set()
}

_removed(given, params) := {patch.path | some patch in _run(given, params); patch.op == "remove"}

_run(given, params) := results if {
	results := sidecar.mutate with input as given
		with data.admissiond as fixture.settings("sidecar", params)
}
