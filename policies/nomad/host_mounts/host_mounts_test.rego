package host_mounts_test

import data.host_mounts
import data.lib.fixture_test as fixture

params := {"paths": ["/srv/data/", "/dev/fuse", `D:\data`], "read_only_paths": ["/etc/ssl"]}

test_volume_refused[spec] if {
	some spec in [
		"/var/run/docker.sock:/var/run/docker.sock", "/:/host:ro", "/srv/database:/x", "/srv/data/../../etc:/x",
		"../../other:/x", "local/../../..:/x", "/srv/data/${X}:/x", "${X}", "/etc/ssl:/x", "/etc/ssl:/x:rw",
		"/etc/ssl:/x${X}:ro", `C:\Windows:C:\x`, `\\.\pipe\docker_engine:\\.\pipe\docker_engine`,
	]
	fixture.paths(_run(fixture.config({"volumes": [spec]}), params)) == {fixture.at(["Config", "volumes", 0])}
}

test_volume_allowed[spec] if {
	some spec in [
		"local/app.conf:/etc/app.conf", "../alloc/data:/data", "secrets:${NOMAD_TASK_DIR}/s", "/srv/data:/x",
		"/srv/data/a:/x", "/etc/ssl/certs:/x:z,ro", `D:\data\a:C:\x`,
	]
	_run(fixture.config({"volumes": [spec]}), params) == set()
}

test_block_refused[name] if {
	some name, [block, steps] in {
		"mount": [{"mount": [{"type": "bind", "source": "/etc"}]}, ["mount", 0]],
		"mount as an object": [{"mount": {"type": "bind", "source": "/etc"}}, ["mount"]],
		"mounts": [{"mounts": [{"type": "tmpfs"}, {"type": "bind", "source": "/etc"}]}, ["mounts", 1]],
		"computed type": [{"mount": [{"type": "${X}", "source": "/etc"}]}, ["mount", 0]],
		"block in pieces": [{"mount": [[{"type": "bind"}, {"source": "/etc"}]]}, ["mount", 0]],
		"options in pieces": [{"mount": [{"volume_options": [[{"driver_config": {}}]]}]}, ["mount", 0]],
		"writable": [{"mount": [{"type": "bind", "source": "/etc/ssl"}]}, ["mount", 0]],
		"docker device": [{"devices": [{"host_path": "/dev/sda"}]}, ["devices", 0]],
		"podman device": [{"devices": ["/dev/sda"]}, ["devices", 0]],
	}
	fixture.paths(_run(fixture.config(block), params)) == {fixture.at(array.concat(["Config"], steps))}
}

test_block_allowed[name] if {
	some name, block in {
		"own directory": {"mount": [{"type": "bind", "source": "local"}]},
		"read-only": {"mount": [{"type": "bind", "source": "/etc/ssl", "readonly": true}]},
		"named volume": {"mount": [{"source": "cache"}]},
		"docker device": {"devices": [{"host_path": "/dev/fuse"}]},
		"podman device": {"devices": ["/dev/fuse:/dev/fuse:rw"]},
	}
	_run(fixture.config(block), params) == set()
}

test_volume_driver_refused[name] if {
	some name, driver in {
		"bind": {"name": "local", "options": [{"type": "none", "o": "bind", "device": "/"}]},
		"unnamed driver": {"options": {"type": "ext4", "device": "/dev/sda1"}},
		"bind under another type": {"options": [{"type": "nfs", "o": "rw,rbind", "device": "/"}]},
		"split options": {"options": [{"type": "nfs", "device": "/"}, {"type": "nfs"}]},
		"computed key": {"options": [{"type": "nfs", "device": "/", "${X}": "bind"}]},
	}
	count(_run(_volume(driver), params)) > 0
}

test_volume_driver_allowed[name] if {
	some name, driver in {
		"nfs": {"name": "local", "options": [{"type": "nfs", "o": "addr=10.0.0.9", "device": ":/export"}]},
		"plugin": {"name": "pxd", "options": [{"size": "10G"}]},
		"no options": {"options": [{}]},
	}
	_run(_volume(driver), params) == set()
}

test_host_volumes if {
	given := fixture.group({"Volumes": {
		"a": {"Type": "host", "Source": "docker-socket"},
		"b": {"Type": "host", "Source": "db-1"},
		"c": {"Type": "csi", "Source": "disk"},
	}})

	fixture.paths(_run(given, {"volumes": ["db-*"]})) == {["TaskGroups", 0, "Volumes", "a", "Source"]}
	count(_run(given, {})) == 2
}

_volume(driver) := fixture.config({"mount": [{"type": "volume", "volume_options": [{"driver_config": [driver]}]}]})

_run(given, params) := results if {
	results := host_mounts.deny with input as given
		with data.admissiond as fixture.settings("host_mounts", params)
}
