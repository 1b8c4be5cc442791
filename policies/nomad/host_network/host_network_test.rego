package host_network_test

import data.host_network
import data.lib.fixture_test as fixture

test_refused[mode] if {
	some mode in ["host", "container:vpn", "ns:/proc/1/ns/net", "${NOMAD_META_net}"]
	fixture.paths(_run(fixture.config({"network_mode": mode}), {})) == {fixture.at(["Config", "network_mode"])}
}

test_allowed[mode] if {
	some mode in ["bridge", "none", "hosting", "task:db", "container:vpn-1"]
	_run(fixture.config({"network_mode": mode}), {"allowed": ["container:vpn-*"]}) == set()
}

test_containerd if {
	count(_run(fixture.config({"host_network": true}), {})) == 1
	_run(fixture.config({"host_network": false}), {}) == set()
	_run(fixture.config({"host_network": true}), {"allowed": ["host"]}) == set()
}

test_group_in_host_mode_is_no_finding if _run(_exec([{"Mode": "host"}]), {}) == set()

test_listed_drivers_need_a_bridge if {
	params := {"bridge_drivers": ["exec"]}

	fixture.paths(_run(_exec([{"Mode": "host"}]), params)) == {["TaskGroups", 0, "Networks", 0, "Mode"]}
	count(_run(_exec([]), params)) == 1
	count(_run(_exec([{}]), params)) == 1
	_run(_exec([{"Mode": "bridge"}]), params) == set()
}

_exec(networks) := fixture.group({"Networks": networks, "Tasks": [{"Name": "web", "Driver": "exec"}]})

_run(given, params) := results if {
	results := host_network.deny with input as given
		with data.admissiond as fixture.settings("host_network", params)
}
