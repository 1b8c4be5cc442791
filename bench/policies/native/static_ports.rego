package static_ports

deny contains {"msg": msg, "path": ["TaskGroups", i, "Networks"]} if {
	some i, group in input.job.TaskGroups
	some network in group.Networks
	some port in network.ReservedPorts
	port.Value < 8000
	msg := sprintf("group %q reserves port %d", [group.Name, port.Value])
}
