package explain

import (
	"net/url"
	"slices"
	"strings"
)

// checkMessages are in the order that Nomad tries them, since a check reports only its first fault.
// Checks of the nomad provider have no prefix, and unnamed ones share theirs, so each message has a test.
func checkMessages() []*section {
	const longestNotes = 255
	http, consul := ofType("http"), not(usesNomad)
	counts := at("Type", oneOf("tcp", "http", "grpc"))
	messages := []message{
		{name: "port_missing", says: "check requires a port", when: lacksPort, field: "service/PortLabel", hint: setPort},
		{name: "tcp_with_connect", says: "tcp checks are not valid for Connect", when: all(consul, has("service/Connect/SidecarService")), field: "Type", value: oneOf("tcp"), hint: "use an http or grpc check with expose = true, or a script check"},
		{name: "type_invalid", says: "invalid check type", when: hasUnknownType, field: "Type"},
		{name: "path_missing", says: "http type must have http path", when: http, field: "Path", value: empty},
		{name: "path_invalid", says: "http type must have valid", when: http, field: "Path", value: not(isURL), hint: "percent-encode special characters, and % itself as %25"},
		{name: "path_absolute", says: "http type must have relative", when: http, field: "Path", value: isAbsoluteURL, hint: `give only the path, as in "/health"`},
		{name: "command_missing", says: "script type must have", when: ofType("script"), field: "Command", value: empty},
		{name: "interval_missing", says: "missing required value interval", field: "Interval", value: empty},
		{name: "interval_minimum", says: "interval (…) cannot be lower", field: "Interval", value: under(second)},
		{name: "timeout_missing", says: "missing required value timeout", field: "Timeout", value: empty},
		{name: "timeout_minimum", says: "timeout (…) is lower", field: "Timeout", value: under(second)},
		{name: "initial_status_invalid", says: "invalid initial check state ({InitialStatus}), must", field: "InitialStatus", value: noneOf("", "passing", "warning", "critical")},
		{name: "address_mode_invalid", says: "invalid address_mode {AddressMode:q}", field: "AddressMode", value: noneOf("", "host", "driver", "alloc"), hint: "use host, driver or alloc"},
		{name: "on_update_invalid", says: "on_update must be…got {OnUpdate:q}", field: "OnUpdate", value: noneOf("", "ignore", "require_healthy", "ignore_warnings")},
		{name: "on_update_with_restart", says: `on_update value "ignore" is not compatible`, when: has("CheckRestart"), field: "OnUpdate", value: oneOf("ignore"), hint: "remove check_restart, or choose another on_update"},
		{name: "on_update_warnings", says: `on_update value "ignore_warnings" not supported`, when: all(has("CheckRestart"), not(has("CheckRestart/IgnoreWarnings"))), field: "OnUpdate", value: oneOf("ignore_warnings"), hint: "set ignore_warnings = true in check_restart"},
		{name: "restart_limit_negative", says: "limit must be greater", field: "CheckRestart/Limit", blame: serviceRestartLimit, value: negative},
		{name: "restart_grace_negative", says: "grace period must be greater", field: "CheckRestart/Grace", value: negative},

		{name: "expose_needs_consul", says: "expose may only be set for Consul", when: usesNomad, field: "Expose", value: nonEmpty, hint: consulOnly},
		{name: "on_update_needs_consul", says: "on_update may only be set to ignore_warnings", when: usesNomad, field: "OnUpdate", value: oneOf("ignore_warnings"), hint: consulOnly},
		{name: "ignore_warnings_needs_consul", says: "ignore_warnings on check_restart only", when: usesNomad, field: "CheckRestart/IgnoreWarnings", value: nonEmpty, hint: consulOnly},
		{name: "driver_mode_needs_consul", says: "address_mode = driver may only", when: usesNomad, field: "AddressMode", value: oneOf("driver"), hint: consulOnly},
		{name: "method_invalid", says: "method type {Method:q} not supported", when: all(usesNomad, http), field: "Method", value: isUnknownMethod},
		{name: "passing_needs_consul", says: "success_before_passing may only", when: usesNomad, field: "SuccessBeforePassing", value: over(0), hint: consulOnly},
		{name: "critical_needs_consul", says: "failures_before_critical may only", when: usesNomad, field: "FailuresBeforeCritical", value: over(0), hint: consulOnly},
		{name: "warning_needs_consul", says: "failures_before_warning may only", when: usesNomad, field: "FailuresBeforeWarning", value: over(0), hint: consulOnly},
		{name: "tls_server_name_needs_consul", says: "tls_server_name may only", when: usesNomad, field: "TLSServerName", value: nonEmpty, hint: consulOnly},
		{name: "tls_skip_verify_needs_consul", says: "tls_skip_verify may only", when: usesNomad, field: "TLSSkipVerify", value: nonEmpty, hint: consulOnly},

		{name: "expose_type", says: "expose may only be set on HTTP", when: not(ofType("http", "grpc")), field: "Expose", value: nonEmpty},
		{name: "passing_unsupported", says: "success_before_passing not supported", also: []string{"success_before_passing must be"}, when: not(counts), field: "SuccessBeforePassing", value: over(0)},
		{name: "critical_unsupported", says: "failures_before_critical not supported", also: []string{"failures_before_critical must be"}, when: not(counts), field: "FailuresBeforeCritical", value: over(0)},
		{name: "warning_unsupported", says: "failures_before_warning not supported", also: []string{"failures_before_warning must be"}, when: not(counts), field: "FailuresBeforeWarning", value: over(0)},
		{name: "notes_length", says: "notes must not be longer", field: "Notes", value: func(notes *node) bool { return len(notes.value.Text()) > longestNotes }},
	}
	for i := range messages {
		messages[i].among = checks
	}
	return []*section{{name: "check", reports: firstPerBlock, messages: messages}}
}

const (
	setPort    = "set port on the check or on its service"
	consulOnly = `remove the setting, or use provider = "consul"`
)

// checks lists a service's checks, or the check that a prefix has named.
func checks(n *node) []*node {
	if n.is("ServiceCheck") {
		return itself(n)
	}
	return n.child("Checks").children()
}

func ofType(types ...string) test {
	return func(check *node) bool { return slices.Contains(types, lower(check.text("Type"))) }
}

func needsPort(check *node) bool { return oneOf("grpc", "http", "tcp")(check.get("Type")) }

func lacksPort(check *node) bool { return needsPort(check) && !check.has("PortLabel") }

func hasUnknownType(check *node) bool {
	return !ofType("http", "tcp")(check) && (usesNomad(check) || !ofType("grpc", "script")(check))
}

func isURL(path *node) bool {
	_, err := url.Parse(path.value.Text())
	return err == nil
}

func isAbsoluteURL(path *node) bool {
	parsed, err := url.Parse(path.value.Text())
	return err == nil && parsed.IsAbs()
}

func isUnknownMethod(method *node) bool {
	known := []string{"", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE"}
	return !slices.Contains(known, strings.ToUpper(method.value.Text()))
}

// serviceRestartLimit follows Nomad's merge, in which a check's limit replaces its service's only if positive.
func serviceRestartLimit(check *node) *node {
	if check.has("service/CheckRestart") && check.walk("CheckRestart/Limit").value.Int() <= 0 {
		return check.get("service/CheckRestart/Limit")
	}
	return nil
}
