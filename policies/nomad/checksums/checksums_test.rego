package checksums_test

import data.checksums
import data.lib.fixture_test as fixture

hash := "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

commit := "0123456789abcdef0123456789abcdef01234567"

test_allowed[name] if {
	some name, [source, options] in {
		"option": ["https://example.com/${attr.cpu.arch}.tgz", {"checksum": "sha256:HASH"}],
		"in the URL": ["https://example.com/a.tgz?v=1&checksum=sha256:HASH", {"archive": "false"}],
		"escaped": ["https://example.com/a.tgz?checksum=sha256%3AHASH", {}],
		"without a type": ["https://example.com/a.tgz?checksum=HASH", {}],
		"commit": ["git::https://example.com/a.git", {"ref": commit}],
		"commit in the URL": [concat("", ["github.com/acme/a?ref=", commit]), {}],
		"trusted": ["https://files.example.com/a.tgz?v=1", {}],
	}
	_run(_artifact(source, options), {"trusted": ["https://files.example.com"]}) == set()
}

test_refused[name] if {
	some name, [source, options] in {
		"none": ["https://example.com/a.tgz", {}],
		"weak": ["https://example.com/a.tgz", {"checksum": "md5:0123456789abcdef0123456789abcdef"}],
		"fetched": ["https://example.com/a.tgz?checksum=file:https://example.com/sums", {}],
		"computed": ["https://example.com/a.tgz", {"checksum": "${X}"}],
		"overridden": ["https://example.com/a.tgz?checksum=sha256:HASH", {"checksum": ""}],
		"in the fragment": ["https://example.com/a.tgz#?checksum=sha256:HASH", {}],
		"second of two": ["https://example.com/a.tgz?check%73um=&checksum=sha256:HASH", {}],
		"after an expression": ["https://example.com/a.tgz${X}?checksum=sha256:HASH", {}],
		"malformed": ["https://example.com/a.tgz?checksum=%zz", {}],
		"branch": ["git@example.com:acme/a.git", {"ref": "main"}],
		"ref without Git": ["https://example.com/a.tgz", {"ref": commit}],
		"like a trusted host": ["https://files.example.com.evil.test/a.tgz", {}],
		"out of a trusted folder": ["https://files.example.com/%2e./a.tgz", {}],
	}
	found := _run(_artifact(source, options), {"trusted": ["https://files.example.com"]})
	fixture.paths(found) == {fixture.at(["Artifacts", 0])}
}

test_source_is_never_quoted if {
	some finding in _run(_artifact("https://bob:hunter2@example.com/a.tgz", {}), {})
	not contains(json.marshal(finding), "hunter2")
}

test_hint_for_git if {
	some finding in _run(_artifact("git::https://example.com/a.git", {}), {})
	contains(finding.hint, "ref")
}

_artifact(source, options) := fixture.task({"Artifacts": [{
	"GetterSource": replace(source, "HASH", hash),
	"GetterOptions": {name: replace(value, "HASH", hash) | some name, value in options},
}]})

_run(given, params) := results if {
	results := checksums.deny with input as given
		with data.admissiond as fixture.settings("checksums", params)
}
