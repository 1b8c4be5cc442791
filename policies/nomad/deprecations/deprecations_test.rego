package deprecations_test

import data.deprecations
import data.lib.fixture_test as fixture

iops := {"code": "nomad.iops", "pointer": "/TaskGroups/0", "detail": "IOPS is deprecated", "deprecation": true}

test_keeps_the_code_and_place if {
	some finding in _run({"warnings": [iops]}, {})
	object.subset(finding, iops)
	finding.hint != ""
}

test_keeps_the_warnings_hint if {
	some finding in _run({"warnings": [object.union(iops, {"hint": "remove iops"})]}, {})
	finding.hint == "remove iops"
}

test_advice_stays_advice if _run({"warnings": [{"code": "nomad.max_parallel"}]}, {}) == set()

test_ignored if _run({"warnings": [iops]}, {"ignore": ["*.iops"]}) == set()

_run(given, params) := results if {
	results := deprecations.deny with input as given
		with data.admissiond as fixture.settings("deprecations", params)
}
