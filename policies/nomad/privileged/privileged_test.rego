package privileged_test

import data.lib.fixture_test as fixture
import data.privileged

test_refused[name] if {
	some name, [block, steps] in {
		"privileged": [{"privileged": true}, ["privileged"]],
		"as a string": [{"privileged": "true"}, ["privileged"]],
		"as a digit": [{"privileged": "1"}, ["privileged"]],
		"as an expression": [{"privileged": "${NOMAD_META_on}"}, ["privileged"]],
		"host pids": [{"pid_mode": "host"}, ["pid_mode"]],
		"another container's ipc": [{"ipc_mode": "container:db"}, ["ipc_mode"]],
		"a directive": [{"uts_mode": "%{if true}host%{endif}"}, ["uts_mode"]],
		"podman's userns": [{"userns": "host"}, ["userns"]],
		"an odd type": [{"cgroupns": {"a": 1}}, ["cgroupns"]],
		"no seccomp": [{"security_opt": ["no-new-privileges", "seccomp=unconfined"]}, ["security_opt", 1]],
		"no label, old spelling": [{"security_opt": ["label:disable"]}, ["security_opt", 0]],
		"a computed list": [{"security_opt": "${jsondecode(X)}"}, ["security_opt"]],
		"podman's selinux": [{"selinux_opts": ["type:spc_t"]}, ["selinux_opts", 0]],
		"podman's apparmor": [{"apparmor_profile": "unconfined"}, ["apparmor_profile"]],
	}
	fixture.paths(_run(fixture.config(block), {})) == {fixture.at(array.concat(["Config"], steps))}
}

test_allowed[name] if {
	some name, block in {
		"off": {"privileged": false},
		"off, as a string": {"privileged": "false"},
		"null": {"privileged": null, "pid_mode": null},
		"private": {"pid_mode": "private", "ipc_mode": ""},
		"tighter": {"security_opt": ["no-new-privileges", "apparmor=strict"]},
	}
	_run(fixture.config(block), {}) == set()
}

test_only_the_listed_setting_is_let_through if {
	found := _run(fixture.config({"privileged": true, "pid_mode": "host"}), {"allowed": ["privileged"]})
	{finding.msg | some finding in found} == {`task "web" may not set pid_mode to "host"`}
}

test_connect_sidecar_counts if count(_run(fixture.connect({"Config": {"privileged": true}}), {})) == 1

_run(given, params) := results if {
	results := privileged.deny with input as given
		with data.admissiond as fixture.settings("privileged", params)
}
