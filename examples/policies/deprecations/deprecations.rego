# METADATA
# title: Deprecations are errors
# description: Denying one of Nomad's warnings refuses the job before it is stored.
package deprecations

deny contains warning if {
	some warning in input.warnings
	warning.deprecation
}
