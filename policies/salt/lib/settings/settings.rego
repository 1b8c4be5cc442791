# METADATA
# description: Reads a policy's parameters from data.yaml.
package lib.settings

# METADATA
# description: One parameter. If it is missing, or not of the fallback's type, the fallback stands.
param(policy, name, fallback) := given if {
	given := data.admissiond.policies[policy].params[name]
	type_name(given) == type_name(fallback)
} else := fallback
