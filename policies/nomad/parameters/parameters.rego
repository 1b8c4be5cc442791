# METADATA
# title: Mistakes in parameters
# description: |
#   Reports a parameter in data.yaml that its policy does not have, or that is of the wrong
#   type. It covers each policy that lists its parameters in a rule named defaults.
# entrypoint: true
package parameters

import data.lib.text

warn contains {"msg": msg, "hint": hint} if {
	some [policy, place, given] in _layers
	defaults := data[policy].defaults
	some name, _ in given
	not name in object.keys(defaults)
	msg := sprintf("data.yaml: %s.%s is not a parameter, and is ignored", [place, name])
	hint := sprintf("%s takes: %s", [policy, text.listed(object.keys(defaults))])
}

warn contains {"msg": msg, "hint": "the default applies until this is mended"} if {
	some [policy, place, given] in _layers
	some name, value in given
	wanted := type_name(data[policy].defaults[name])
	type_name(value) != wanted
	msg := sprintf("data.yaml: %s.%s must be of type %s, not %s", [place, name, wanted, type_name(value)])
}

warn contains {"msg": msg, "hint": "write namespaces: {NAME: {PARAMETER: VALUE}}"} if {
	some policy, given in _written
	not _maps_to_objects(object.get(given, "namespaces", {}))
	msg := sprintf("data.yaml: %s.params.namespaces must map namespaces to parameters", [policy])
}

_written[policy] := entry.params if {
	some policy, entry in data.admissiond.policies
	entry.params != data[policy].defaults
	is_object(entry.params)
}

_layers contains [policy, concat(".", [policy, "params"]), object.remove(given, ["namespaces"])] if {
	some policy, given in _written
}

_layers contains [policy, concat(".", [policy, "params.namespaces", namespace]), overrides] if {
	some policy, given in _written
	some namespace, overrides in given.namespaces
	is_object(overrides)
}

_maps_to_objects(namespaces) if {
	is_object(namespaces)
	every overrides in namespaces {
		is_object(overrides)
	}
}
