package static_ports

errors contains msg if {
	some group in input.job.TaskGroups
	some network in group.Networks
	some port in network.ReservedPorts
	port.Value < 8000
	msg := sprintf("group %q reserves port %d", [group.Name, port.Value])
}
