package parameters_test

import data.lib.fixture_test as fixture
import data.parameters

# The one test that reads data.yaml, so that a slip there fails before it ships.
test_data_yaml_has_no_mistake if {
	mistakes := {finding.msg | some finding in parameters.warn}
	print(concat("\n", mistakes)) # regal ignore:print-or-trace-call
	mistakes == set()
}

test_mistake[msg] if {
	some msg, params in {
		"params.alowed is not a parameter, and is ignored": {"alowed": []},
		"params.allowed must be of type array, not string": {"allowed": "docker"},
		"params.namespaces.a.alowed is not a parameter, and is ignored": {"namespaces": {"a": {"alowed": []}}},
		"params.namespaces must map namespaces to parameters": {"namespaces": {"a": ["docker"]}},
	}
	_messages("example", params) == {concat("", ["data.yaml: example.", msg])}
}

test_correct if _messages("example", {"allowed": [], "namespaces": {"a": {"allowed": ["exec"]}}}) == set()

test_policy_without_defaults_is_not_checked if _messages("other", {"anything": 1, "namespaces": 1}) == set()

_messages(policy, params) := {finding.msg | some finding in found} if {
	found := parameters.warn with data.admissiond as fixture.settings(policy, params)
		with data.example.defaults as {"allowed": []}
}
