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

test_ill_formed_value[msg] if {
	some msg, [policy, params] in {
		`interval has "10 minutes", which is not a duration`: ["default_restart", {"interval": "10 minutes"}],
		`mode has "retry", which is not a restart mode`: ["default_restart", {"mode": "retry"}],
		`job_types has "servce", which is not a job type`: ["sidecar", {"job_types": ["batch", "servce"]}],
		`patterns has "([", which is not a regular expression`: ["required_meta", {"patterns": {"a": "(["}}],
		`floating has 7, which is not a string`: ["image_tags", {"floating": ["latest", 7]}],
		`roles has "high", which is not a number`: ["priority", {"roles": {"ops": "high"}}],
	}
	_messages(policy, params) == {sprintf("data.yaml: %s.params.%s", [policy, msg])}
}

test_well_formed_values if {
	_messages("default_restart", {"interval": "1h30m", "delay": "0.5s", "job_types": ["batch"]}) == set()
	_messages("required_meta", {"patterns": {"owner": "team-[a-z]+"}}) == set()
}

test_formats_describe_parameters if {
	strays := {[policy, name] |
		some policy, _ in data.admissiond.policies
		some name, _ in data[policy].formats
		not name in object.keys(data[policy].defaults)
	}
	strays == set()
}

test_correct if _messages("example", {"allowed": [], "namespaces": {"a": {"allowed": ["exec"]}}}) == set()

test_policy_without_defaults_is_not_checked if _messages("other", {"anything": 1, "namespaces": 1}) == set()

_messages(policy, params) := {finding.msg | some finding in found} if {
	found := parameters.warn with data.admissiond as fixture.settings(policy, params)
		with data.example.defaults as {"allowed": []}
}
