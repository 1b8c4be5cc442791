# METADATA
# title: Every job has an owner
# description: A job that names no owner gets the platform team.
package owner

mutate contains {"op": "default", "path": ["Meta", "owner"], "value": "platform"}
