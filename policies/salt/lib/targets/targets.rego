# METADATA
# description: Reads a command's target.
package lib.targets

# METADATA
# description: Whether text fits one of the patterns, in which only * is special.
fits(patterns, text) if {
	some pattern in patterns
	parts := [regex.replace(part, `[\\.+?()|\[\]{}^$]`, `\$0`) | some part in split(pattern, "*")]
	regex.match(sprintf("(?s)^%s$", [concat(".*", parts)]), text)
}

# METADATA
# description: |
#   The minions or globs that the target names. It is undefined for a target that goes by
#   grains, pillars, addresses or expressions, since only the master knows what those match.
names := [input.command.tgt] if {
	input.command.tgt_type == "glob"
	is_string(input.command.tgt)

	# The text of db[!x] ends with x], but the minions that it matches need not.
	not contains(input.command.tgt, "[")
} else := input.command.tgt if {
	input.command.tgt_type == "list"
}

# METADATA
# description: Whether the target is written so as to match every minion.
# scope: document
default everyone := false

everyone if {
	input.command.tgt_type == "glob"
	_any_name(input.command.tgt)
}

everyone if {
	input.command.tgt_type == "pcre"
	_any_text(input.command.tgt)
}

everyone if {
	input.command.tgt_type == "grain"
	is_string(input.command.tgt)
	regex.match(`^(id|os|os_family|kernel):\*+$`, input.command.tgt)
}

everyone if {
	input.command.tgt_type == "compound"
	not "and" in _words
	some word in _words
	_any_minion(word)
}

_words := regex.split(`\s+`, input.command.tgt) if {
	is_string(input.command.tgt)
} else := input.command.tgt

_any_minion(word) if _any_name(word)

_any_minion(word) if regex.match(`^G@(id|os|os_family|kernel):\*+$`, word)

_any_minion(word) if {
	startswith(word, "E@")
	_any_text(trim_prefix(word, "E@"))
}

_any_name(wildcard) if {
	is_string(wildcard)
	regex.match(`^[*?]*\*[*?]*$`, wildcard)
}

_any_text(expression) if {
	is_string(expression)
	regex.match(`^\^?(\.|\.[*+]\$?|\(\.[*+]\)\$?)?$`, expression)
}
