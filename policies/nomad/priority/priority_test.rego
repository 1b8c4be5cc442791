package priority_test

import data.lib.fixture_test as fixture
import data.priority

params := {"policies": {"on-call": 80, "quoted": "60"}, "roles": {"platform": 90}}

test_limit[name] if {
	some name, [identity, limit] in {
		"anonymous": [{"type": "anonymous"}, 50],
		"no ACLs": [{"type": "acls_disabled"}, 50],
		"other policy": [{"type": "client", "policies": ["deploy"]}, 50],
		"policy": [{"type": "client", "policies": ["deploy", "on-call"]}, 80],
		"quoted limit": [{"type": "client", "policies": ["quoted"]}, 60],
		"highest grant": [{"type": "client", "policies": ["on-call"], "roles": ["platform"]}, 90],
		"management": [{"type": "management"}, 100],
	}

	_run(object.union(fixture.job({"Priority": limit}), {"identity": identity}), params) == set()
	found := _run(object.union(fixture.job({"Priority": limit + 1}), {"identity": identity}), params)
	fixture.paths(found) == {["Priority"]}
}

test_unknown_identity_gets_the_common_limit if count(_run(fixture.job({"Priority": 51}), {})) == 1

test_dispatch if {
	some finding in _run(object.union(fixture.job({}), {"operation": "dispatch", "request": {"priority": 70}}), {})
	finding.msg == "priority 70 is above the 50 that this token may use"
}

test_dispatch_without_a_priority if {
	_run(object.union(fixture.job({}), {"operation": "dispatch", "request": {"priority": 0}}), {}) == set()
}

_run(given, params) := results if {
	results := priority.deny with input as given
		with data.admissiond as fixture.settings("priority", params)
}
