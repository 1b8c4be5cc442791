package capabilities_test

import data.capabilities
import data.lib.fixture_test as fixture

test_refused[name] if {
	some name in ["SYS_ADMIN", "cap_sys_admin", "ALL", "${NOMAD_META_cap}", 7]
	found := _run(fixture.config({"cap_add": ["chown", name]}), {})
	fixture.paths(found) == {fixture.at(["Config", "cap_add", 1])}
}

test_any_spelling_of_an_allowed_one[name] if {
	some name in ["net_admin", "NET_ADMIN", "CAP_NET_ADMIN", " cap_Net_Admin "]
	_run(fixture.config({"cap_add": [name]}), {"allowed": ["Cap_Net_Admin"]}) == set()
}

test_computed_list_is_refused if {
	fixture.paths(_run(fixture.config({"cap_add": "${jsondecode(X)}"}), {})) == {fixture.at(["Config", "cap_add"])}
}

test_all_allows_every_one if _run(fixture.config({"cap_add": ["sys_admin"]}), {"allowed": ["ALL"]}) == set()

test_dropping_is_free if _run(fixture.config({"cap_drop": ["all"]}), {}) == set()

_run(given, params) := results if {
	results := capabilities.deny with input as given
		with data.admissiond as fixture.settings("capabilities", params)
}
