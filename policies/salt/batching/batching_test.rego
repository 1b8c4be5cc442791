package batching_test

import data.batching

test_apply_to_everyone_is_refused if {
	_run("apply", {}) == {{
		"msg": "state.apply may not be applied to every minion at once",
		"path": ["tgt"],
		"hint": "use the local_batch client, or plan with test=True",
	}}
}

test_other_spellings_of_everyone if {
	every target in [
		{"tgt": "**"}, {"tgt": "?*"}, {"tgt": ".*", "tgt_type": "pcre"}, {"tgt": "os:*", "tgt_type": "grain"},
		{"tgt": "db1 or *", "tgt_type": "compound"}, {"tgt": ["E@.+"], "tgt_type": "compound"},
	] {
		count(_run("apply", target)) == 1
	}
}

test_narrower_targets_need_no_batch if {
	every target in [
		{"tgt": "web*"}, {"tgt": "web.*", "tgt_type": "pcre"}, {"tgt": ["*"], "tgt_type": "list"},
		{"tgt": "* and G@role:db", "tgt_type": "compound"},
	] {
		_run("apply", target) == set()
	}
}

test_plan_needs_no_batch if _run("plan", {}) == set()

test_small_batches_are_allowed if {
	every options in [{}, {"batch": 5}, {"batch": "5"}, {"batch": "12.5%"}] {
		_run("apply", {"client": "local_batch", "options": options}) == set()
	}
}

test_large_batches_are_refused if {
	every size in [6, "100%", "1e9", " 900", null] {
		count(_run("apply", {"client": "local_batch", "options": {"batch": size}})) == 1
	}
}

test_subset_counts_as_a_batch if {
	_run("apply", {"client": "local_subset"}) == set()
	count(_run("apply", {"client": "local_subset", "options": {"subset": 900}})) == 1
	count(_run("apply", {"client": "local_subset", "options": {"sub": 900}})) == 1
}

_run(operation, changes) := results if {
	command := {"client": "local", "fun": "state.apply", "tgt": "*", "tgt_type": "glob", "options": {}}
	results := batching.deny with input as {"operation": operation, "command": object.union(command, changes)}
		with data.admissiond as {"policies": {"batching": {"params": {"max_minions": 5}}}}
}
