package explain

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxName is as much of a name as can show in a key, however its last character is cut.
const maxName = maxKey + utf8.UTFMax

const defaultIdentity = "default"

// name returns what Nomad calls n once it has filled in its defaults. A map's member goes by its key.
func (n *node) name() string {
	var name string
	switch {
	case n.is("Job"):
		name = cmp.Or(n.text("Name"), n.text("ID"))
	case n.is("Service"):
		name = connectName(n)
	case n.is("ServiceCheck"):
		if name = n.text("Name"); name == "" {
			name = "service: " + strconv.Quote(serviceName(n.get("service"))) + " check"
		}
	case n.is("WorkloadIdentity"):
		name = cmp.Or(n.text("Name"), defaultIdentity)
	case n.parent != nil && (n.parent.step == "Volumes" || n.parent.step == "Args"):
		name = n.step
	default:
		name = cmp.Or(n.text("Name"), n.alias)
	}
	return clip(name, maxName)
}

func serviceName(service *node) string {
	job, group, task := service.get("job").name(), service.get("group").name(), service.get("task")
	name, taskName := service.text("Name"), "group"
	if task.written {
		taskName = task.name()
	}
	switch {
	case name == "" && task.written:
		name = "${BASE}"
	case name == "":
		name = "${JOB}-${TASKGROUP}"
	case !strings.Contains(name, "${"):
		return clip(name, maxName)
	}
	values := map[string]string{"JOB": job, "TASKGROUP": group, "TASK": taskName, "BASE": job + "-" + group + "-" + taskName}
	return interpolate(name, func(variable string) (string, bool) {
		value, ok := values[variable]
		return value, ok
	})
}

// connectName also fills in the variables that Nomad resolves before it adds a proxy for the service.
func connectName(service *node) string {
	name := serviceName(service)
	if !strings.Contains(name, "${") || service.get("task").written || proxyKind(service) == "" {
		return name
	}
	job, group := service.get("job"), service.get("group")
	values := map[string]string{
		"NOMAD_JOB_NAME": job.name(), "NOMAD_JOB_ID": job.text("ID"), "NOMAD_GROUP_NAME": group.name(),
		"NOMAD_NAMESPACE": cmp.Or(job.text("Namespace"), "default"), "NOMAD_REGION": cmp.Or(job.text("Region"), "global"),
	}
	return interpolate(name, func(variable string) (string, bool) {
		value := values[variable]
		if key, ok := strings.CutPrefix(variable, "NOMAD_META_"); ok {
			value = cmp.Or(group.child("Meta").child(key).value.Text(), job.child("Meta").child(key).value.Text())
		}
		return value, value != ""
	})
}

var reference = regexp.MustCompile(`\$\{[\w.-]+\}`)

func interpolate(name string, lookUp func(variable string) (string, bool)) string {
	room := maxName
	return clip(reference.ReplaceAllStringFunc(clip(name, maxName), func(written string) string {
		value, ok := lookUp(written[2 : len(written)-1])
		if !ok {
			return written
		}
		value = clip(value, room)
		room -= len(value)
		return value
	}), maxName)
}

// proxyKind returns the kind of task that Nomad adds for a group's service, or "".
func proxyKind(service *node) string {
	switch connect := service.child("Connect"); {
	case !connect.written || !service.has("group/Networks"):
		return ""
	case connect.has("SidecarService"):
		return "connect-proxy"
	case connect.flag("Native") || !connect.has("Gateway"):
		return ""
	case connect.has("Gateway/Mesh"):
		return "connect-mesh"
	case connect.has("Gateway/Ingress"):
		return "connect-ingress"
	}
	return "connect-terminating"
}

// printed returns the value at path as Nomad would show it, with the defaults that its messages quote.
func (n *node) printed(path string) string {
	text := n.text(path)
	switch {
	case text != "":
		return text
	case path == "Mode" && n.is("NetworkResource"):
		return "host"
	case path == "Cluster":
		return "default"
	case path == "Driver" && n.is("SidecarTask"):
		return "docker"
	}
	return ""
}
