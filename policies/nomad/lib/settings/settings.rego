# METADATA
# description: Reads a policy's parameters from data.yaml.
package lib.settings

# METADATA
# description: |
#   A policy's parameters for the job at hand: its defaults, then its params, then those
#   under params.namespaces for the job's namespace. Each value replaces the one before it
#   whole. One of the wrong type is passed over, since Rego compares a number with "10"
#   without complaint; the parameters policy reports it.
params(policy, defaults) := {name: _last_fitting(layers, name, fallback) | some name, fallback in defaults} if {
	given := data.admissiond.policies[policy].params
	given != defaults
	layers := array.concat([defaults, given], [own | own := given.namespaces[input.job.Namespace]])
} else := defaults

_last_fitting(layers, name, fallback) := array.reverse([layer[name] |
	some layer in layers
	type_name(layer[name]) == type_name(fallback)
])[0]
