package required_meta_test

import data.lib.fixture_test as fixture
import data.required_meta

test_missing if {
	_run(fixture.job({}), {}) == {{
		"msg": `the job has no meta key "owner"`,
		"path": ["Meta", "owner"],
		"hint": `add meta { owner = "..." } to the job block`,
	}}
}

test_present if _run(fixture.job({"Meta": {"team": "shop"}}), {"keys": ["team"]}) == set()

test_blank if fixture.paths(_run(fixture.job({"Meta": {"owner": " "}}), {})) == {["Meta", "owner"]}

test_pattern_covers_the_whole_value if {
	params := {"patterns": {"owner": "shop|ops"}}

	_run(fixture.job({"Meta": {"owner": "ops"}}), params) == set()
	count(_run(fixture.job({"Meta": {"owner": "shoplifter"}}), params)) == 1
}

test_overrides_are_held_to_the_same if {
	given := fixture.group({"Meta": {"owner": ""}, "Tasks": [{"Name": "web", "Meta": {"owner": "nobody"}}]})
	found := _run(fixture.amended(given, {"Meta": {"owner": "ops"}}), {"patterns": {"owner": "ops"}})
	fixture.paths(found) == {["TaskGroups", 0, "Meta", "owner"], fixture.at(["Meta", "owner"])}
}

_run(given, params) := results if {
	results := required_meta.deny with input as given
		with data.admissiond as fixture.settings("required_meta", params)
}
