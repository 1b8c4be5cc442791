package explain

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// networkMessages are about a group's networks and those of its tasks.
func networkMessages() []*section {
	arguments := each("Networks/*/CNI/Args/*")
	return []*section{{name: "network", messages: []message{
		{name: "label_duplicate", says: "Port label {Label} already in use by taskgroup", among: repeatedLabels, otherwise: allPorts, field: "Label"},
		{name: "static_duplicate", says: "Static port {Value} already reserved", among: repeatedStaticPorts, field: "Value"},
		{name: "to_negative", says: "Port {Label:q} cannot be mapped to negative value {To}", among: groupPorts, field: "To"},
		{name: "to_range", says: "Port {Label:q} cannot be mapped to a port ({To})", among: groupPorts, field: "To"},
		{name: "ignore_collision_mode", says: "Port {Label:q} collision may not be ignored", among: groupPorts, when: not(onHostNetwork), field: "IgnoreCollision", value: nonEmpty},
		{name: "static_range", says: "Port {Label} ({Value}) cannot be greater", among: allPorts, field: "Value"},
		{name: "cni_arg_duplicate", says: "duplicate CNI arg {name:q}", among: repeats(arguments, (*node).name)},
		{name: "cni_arg_key", says: "invalid ';' character in CNI arg key {name:q}", among: arguments},
		{name: "cni_arg_value", says: "invalid ';' character in CNI arg value {:q}", among: arguments},
		{name: "hostname_invalid", says: "Hostname is not a valid", among: each("Networks/*/Hostname"), value: badHostname, hint: "use labels of 1 to 63 characters, joined by dots"},
	}}}
}

func groupPorts(group *node) []*node { return chain(each("Networks/*"), ports)(group) }

func taskPorts(group *node) []*node {
	return chain(tasks, each("Resources/Networks/*"), ports)(group)
}

func allPorts(group *node) []*node { return join(groupPorts, taskPorts)(group) }

func ports(network *node) []*node { return each("ReservedPorts/*", "DynamicPorts/*")(network) }

func onHostNetwork(port *node) bool { return oneOf("", "host")(port.parent.parent.child("Mode")) }

// repeatedLabels follows Nomad in letting tasks share a label, as long as the group does not use it.
func repeatedLabels(group *node) []*node {
	seen := map[string]bool{}
	return where(allPorts(group), func(port *node) bool {
		label := port.text("Label")
		repeated := seen[label]
		seen[label] = repeated || !port.has("task")
		return repeated
	})
}

func repeatedStaticPorts(group *node) []*node {
	address := func(port *node) string {
		return cmp.Or(port.text("HostNetwork"), "default") + ":" + port.text("Value")
	}
	return where(repeats(allPorts, address)(group), func(port *node) bool {
		return port.number("Value") <= math.MaxUint16 && (!port.flag("IgnoreCollision") || port.has("task"))
	})
}

func badHostname(hostname *node) bool {
	const longestName, longestLabel = 253, 63
	name := strings.TrimSuffix(hostname.value.Text(), ".")
	return !strings.Contains(name, "${") && (len(name) > longestName || strings.HasSuffix(name, `\`) ||
		slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return label == "" || len(label) > longestLabel }))
}
