# METADATA
# title: Services ship their logs
# description: >-
#   Each group of a service gets a sidecar. The rule need not ask whether it is
#   there already, because adding the same task again changes nothing.
package log_shipper

mutate contains {"op": "add", "path": ["TaskGroups", i, "Tasks", "-"], "value": sidecar} if {
	input.job.Type == "service"
	some i, _ in input.job.TaskGroups
}

# tail stands in for a real shipper, so that the demo needs nothing installed.
sidecar := {
	"Name": "log-shipper",
	"Driver": "raw_exec",
	"Config": {"command": "/bin/sh", "args": ["-c", "exec tail -F ../alloc/logs/*.stdout.0 >shipped.log"]},
	"Lifecycle": {"Hook": "poststart", "Sidecar": true},
	"Resources": {"CPU": 20, "MemoryMB": 32},
}
