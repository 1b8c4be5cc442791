# METADATA
# description: Matching and wording that several policies share.
package lib.text

# METADATA
# description: True if name matches one of the patterns, in which * stands for any text.
matches_any(name, patterns) if {
	some pattern in patterns
	glob.match(pattern, null, name)
}

# METADATA
# description: True if path is one of the roots or lies below one. "a/bc" is not below "a/b".
under_any(path, roots) if {
	some root in roots
	startswith(concat("", [path, "/"]), concat("", [trim_suffix(root, "/"), "/"]))
}

# METADATA
# description: A list, for a hint.
listed(names) := concat(", ", names) if {
	count(names) > 0
} else := "none"
