package inject_meta_test

import data.inject_meta
import data.lib.fixture_test as fixture

test_nothing_without_parameters if _run(fixture.task({}), {}) == set()

test_fill_and_force if {
	_run(fixture.job({}), {"fill": {"owner": "platform"}, "force": {"tier": 2}}) == {
		{"op": "default", "path": ["Meta", "owner"], "value": "platform"},
		{"op": "add", "path": ["Meta", "tier"], "value": "2"},
	}
}

test_force_reaches_overrides if {
	meta := {"Meta": {"tier": "1"}}
	given := fixture.group({
		"Meta": meta.Meta,
		"Tasks": [meta, {"Meta": {"tier": "2"}}, {}],
		"Services": [{"Connect": {"SidecarTask": meta}}],
	})
	fixture.paths(_run(given, {"force": {"tier": "2"}})) == {
		["Meta", "tier"],
		["TaskGroups", 0, "Meta", "tier"],
		fixture.at(["Meta", "tier"]),
		array.concat(fixture.sidecar_path, ["Meta", "tier"]),
	}
}

_run(given, params) := results if {
	results := inject_meta.mutate with input as given
		with data.admissiond as fixture.settings("inject_meta", params)
}
