package explain

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const (
	proxyPath       = "Connect/SidecarService/Proxy"
	transparentPath = proxyPath + "/TransparentProxy"
)

// connectMessages come from the hooks that add proxies. They have no prefix, and stop at the first fault.
func connectMessages() []*section {
	services, checks := each("TaskGroups/*/Services/*"), each("TaskGroups/*/Services/*/Checks/*")
	native, exposed := at("Connect/Native", nonEmpty), at("Expose", nonEmpty)
	return []*section{{name: "connect", reports: once, messages: []message{
		{
			name: "network_count", says: "connect …: must have exactly one network…group {name:q}",
			also:  []string{"Consul Connect sidecars require exactly…in group {name:q}", "Consul Connect gateways require exactly…in group {name:q}", "group {name:q} must specify one bridge"},
			among: groups, field: "Networks/1 or Networks", blame: invalid("Networks", empty), hint: `give the group one network block, with mode = "bridge"`,
		},
		{
			name: "network_mode", says: "connect …: invalid network mode…group {name:q}",
			also:  []string{"Consul Connect sidecar requires bridge…in group {name:q}", "group {name:q} must use bridge"},
			among: groups, field: "Networks/0/Mode", value: noneOf("bridge"), hint: `set mode = "bridge"`,
		},
		{name: "gateway_network_mode", says: "Consul Connect Gateway service requires", among: groups, when: some(each("Services/*"), has("Connect/Gateway")), field: "Networks/0/Mode", value: noneOf("bridge", "host")},
		{name: "service_name_case", says: "Consul Connect service name {name:q} in group {group:q}", among: services, when: has("Connect/SidecarService"), field: "Name"},
		{name: "group_name_case", says: "Consul Connect group {name:q} with service", among: groups, field: "Name"},
		{name: "native_task_ambiguous", says: "task for Consul Connect Native service {group}->{name} is ambiguous", among: services, when: native, field: "TaskName", value: empty, hint: "set task to the one that serves it"},
		{name: "native_task_unknown", says: "task {TaskName} named by Consul Connect Native service {group}->{name} does not exist", among: services, when: native, field: "TaskName"},
		{name: "mesh_port_missing", says: "service.port must be set for mesh", among: services, when: all(has("Connect/Gateway/Mesh"), has("group/Networks")), field: "PortLabel", value: empty},
		{name: "upstream_address_duplicate", says: "Consul Connect services {service:q} and …in group {group:q} using same address", among: chain(groups, repeats(each("Services/*/"+proxyPath+"/Upstreams/*"), listener)), field: "LocalBindSocketPath or LocalBindPort", blame: invalid("LocalBindPort", withoutSocket), hint: "give each upstream in the group its own local_bind_port"},
		{name: "transparent_dns", says: "Consul Connect transparent proxy cannot be used with network.dns", among: chain(groups, overriddenDNS), hint: "remove the dns block, or set no_dns = true in transparent_proxy"},
		{name: "transparent_port", says: "Consul Connect transparent proxy port {:q}", among: chain(groups, unknownExcludedPorts), hint: "give a number, or the label of a static port"},
		{name: "transparent_not_alone", says: "Consul Connect transparent proxy requires there is only one", among: chain(groups, besideTransparentProxy), hint: "move the other Connect services to a group of their own"},
		{name: "expose_without_sidecar", says: "exposed service check {group}->{service}->{name} requires use", among: checks, when: all(exposed, not(has("service/Connect/SidecarService"))), field: "Expose", hint: "add connect { sidecar_service {} } to the service, or remove expose"},
		{name: "expose_in_task", says: "exposed service check {group}[{task}]->{service}->{name} is not a task-group", among: each("TaskGroups/*/Tasks/*/Services/*/Checks/*"), when: exposed, field: "Expose", hint: "move the service to the group, or remove expose"},
		{name: "expose_port", says: "unable to determine local service port for service check {group}->{service}->{name}", among: checks, when: exposed, field: "service/PortLabel", hint: "set the service's port to a number, or to the label of a static port"},
	}}}
}

// gatewayMessages are about one service's connect block, of which Nomad reports the first fault.
func gatewayMessages() []*section {
	const gateway = "Connect/Gateway/"
	binds := each(gateway + "Proxy/EnvoyGatewayBindAddresses/*")
	listeners := each(gateway + "Ingress/Listeners/*")
	routes, linked := chain(listeners, each("Services/*")), each(gateway+"Terminating/Services/*")
	wildcard := at("Name", oneOf("*"))
	return []*section{
		{name: "connect", messages: []message{
			{name: "kind_ambiguous", says: "Consul Connect must be exclusively", field: "Connect", hint: "use exactly one of sidecar_service, native and gateway"},
			{name: "transparent_cidr", says: "could not parse transparent proxy excluded outbound CIDR", among: each(transparentPath + "/ExcludeOutboundCIDRs/*"), value: not(isCIDR), hint: `write it as in "10.0.0.0/8"`},
			{name: "transparent_uid", says: "transparent proxy block has invalid UID", field: transparentPath + "/UID", hint: numericUser},
			{name: "transparent_excluded_uid", says: "transparent proxy block has invalid ExcludeUIDs…ID {:q}", among: each(transparentPath + "/ExcludeUIDs/*"), hint: numericUser},
		}},
		{name: "gateway", reports: once, messages: []message{
			{name: "kind_ambiguous", says: "One Consul Gateway Configuration", field: "Connect/Gateway", hint: "use exactly one of ingress, terminating and mesh"},
			{name: "mesh_mode", says: "Connect mesh_gateway mode", field: "Connect", hint: "use local, remote or none"},
			{name: "connect_timeout_missing", says: "Consul Gateway Proxy connection_timeout", field: gateway + "Proxy/ConnectTimeout"},
			{name: "dns_discovery_invalid", says: "Consul Gateway Proxy Envoy DNS", field: gateway + "Proxy/EnvoyDNSDiscoveryType"},
			{name: "bind_address_missing", says: "Consul Gateway Bind Address must be set", among: binds, field: "Address", value: empty},
			{name: "bind_port_invalid", says: "Consul Gateway Bind Address must set valid Port", among: join(binds, listeners), field: "Port", value: all(not(over(0)), noneOf("-1"))},
			{name: "listeners_missing", says: "Consul Ingress Gateway requires at least", field: gateway + "Ingress/Listeners"},
			{name: "listener_port", says: "Consul Ingress Listener requires valid Port", among: listeners, field: "Port", value: not(over(0))},
			{name: "listener_protocol", says: "Consul Ingress Listener requires protocol…got {Protocol:q}", among: listeners, field: "Protocol"},
			{name: "listener_services_missing", says: "Consul Ingress Listener requires one or more", among: listeners, field: "Services", value: empty},
			{name: "ingress_name_missing", says: "Consul Ingress Service requires a name", among: routes, field: "Name", value: empty},
			{name: "ingress_tcp_wildcard", says: "Consul Ingress Service doesn't support wildcard", among: routes, when: all(wildcard, overTCP), field: "Name", hint: useHTTP},
			{name: "ingress_tcp_hosts", says: "Consul Ingress Service doesn't support associating", among: routes, when: overTCP, field: "Hosts", value: nonEmpty, hint: useHTTP},
			{name: "ingress_wildcard_hosts", says: "Consul Ingress Service with a wildcard", among: routes, when: wildcard, field: "Hosts", value: nonEmpty},
			{name: "linked_services_missing", says: "Consul Terminating Gateway requires at least", field: gateway + "Terminating/Services"},
			{name: "linked_name_missing", says: "Consul Linked Service requires Name", among: linked, field: "Name", value: empty},
			{name: "linked_ca_missing", says: "Consul Linked Service TLS requires", among: linked, when: not(all(not(has("CertFile")), not(has("KeyFile")))), field: "CAFile", value: empty},
			{name: "linked_key_pair", says: "Consul Linked Service TLS Cert and Key", among: linked, when: hasHalfAKeyPair, field: "KeyFile", blame: invalid("CertFile", empty)},
			{name: "linked_sni_without_ca", says: "Consul Linked Service TLS SNI", among: linked, when: has("SNI"), field: "CAFile", value: empty},
		}},
	}
}

const (
	numericUser = "give a user's number, from 0 to 65535"
	useHTTP     = `set the listener's protocol to "http"; the default is "tcp"`
)

func listener(upstream *node) string {
	return cmp.Or(upstream.text("LocalBindSocketPath"), upstream.text("LocalBindAddress")+":"+strconv.FormatInt(upstream.number("LocalBindPort"), 10))
}

func withoutSocket(port *node) bool { return !port.parent.has("LocalBindSocketPath") }

func overTCP(route *node) bool { return oneOf("", "tcp")(route.parent.parent.child("Protocol")) }

func hasHalfAKeyPair(linked *node) bool { return linked.has("CertFile") != linked.has("KeyFile") }

func isCIDR(n *node) bool {
	_, err := netip.ParsePrefix(n.value.Text())
	return err == nil
}

func transparentProxies(group *node) []*node { return each("Services/*/" + transparentPath)(group) }

// overriddenDNS finds the dns blocks that a transparent proxy would replace.
func overriddenDNS(group *node) []*node {
	if !some(transparentProxies, not(has("NoDNS")))(group) {
		return nil
	}
	return where(each("Networks/*/DNS")(group), some(each("Servers", "Searches", "Options"), nonEmpty))
}

func unknownExcludedPorts(group *node) []*node {
	static := map[string]bool{}
	for _, port := range each("Networks/*/ReservedPorts/*")(group) {
		static[port.text("Label")] = true
	}
	excluded := chain(transparentProxies, each("ExcludeInboundPorts/*"))(group)
	return slices.DeleteFunc(excluded, func(port *node) bool { return static[port.value.Text()] })
}

// besideTransparentProxy finds the connect blocks that share a group with its first transparent proxy.
func besideTransparentProxy(group *node) []*node {
	blocks := each("Services/*/Connect")(group)
	first := slices.IndexFunc(blocks, has(strings.TrimPrefix(transparentPath, "Connect/")))
	if first < 0 {
		return nil
	}
	return slices.Delete(blocks, first, first+1)
}
