package apply_targets_test

import data.apply_targets

_allowed := ["dev-*", "canary"]

test_apply_elsewhere_is_refused if {
	_run("apply", {"tgt": "prod-1", "tgt_type": "glob"}, _allowed) == {{
		"msg": "state.apply may only be planned on this target",
		"path": ["tgt"],
		"hint": "add test=True, or target by glob or list within: dev-*, canary",
	}}
}

test_plan_is_allowed_anywhere if _run("plan", {"tgt": "*", "tgt_type": "glob"}, _allowed) == set()

test_named_targets_may_be_applied if {
	_run("apply", {"tgt": "dev-a*", "tgt_type": "glob"}, _allowed) == set()
	_run("apply", {"tgt": ["dev-1", "canary"], "tgt_type": "list"}, _allowed) == set()
}

test_targets_that_may_reach_further_are_refused if {
	every target in [
		{"tgt": "d*", "tgt_type": "glob"},
		{"tgt": "canar?", "tgt_type": "glob"},
		{"tgt": ["dev-1", "prod-1"], "tgt_type": "list"},
		{"tgt": "dev-1 or prod-1", "tgt_type": "compound"},
		{"tgt": "dev-1|.*", "tgt_type": "pcre"},
		{"client": "runner"},
	] {
		count(_run("apply", target, _allowed)) == 1
	}
}

test_star_allows_every_target if _run("apply", {"tgt": "os:Debian", "tgt_type": "grain"}, ["*"]) == set()

_run(operation, target, allowed) := results if {
	command := object.union({"client": "local", "fun": "state.apply"}, target)
	results := apply_targets.deny with input as {"operation": operation, "command": command}
		with data.admissiond as {"policies": {"apply_targets": {"params": {"allowed": allowed}}}}
}
