package source

import (
	"strings"
	"testing"
)

func TestField(t *testing.T) {
	job := parseJob(`{"Constraints": [{}, {}], "TaskGroups": [
		{"Name": "api",
		 "Networks": [{"ReservedPorts": [{"Label": "admin"}], "DynamicPorts": [{"Label": "http"}]}],
		 "Services": [{"Name": "shop", "Checks": [{}, {"Name": "live"}]}],
		 "Tasks": [{"Name": "web", "Templates": [{}], "Config": {"args": ["a"], "logging": [{"type": "x"}], "mount": [{}, {}], "ports": {"80": 1}}}]},
		{"Name": "a.b \"c\"\n"}, {"Name": "twin"}, {"Name": "twin"}, {}, {"Name": "één"}]}`)
	for p, want := range map[string]string{
		"":                                     "",
		"/ID":                                  "id",
		"/Periodic/Spec":                       "periodic.cron",
		"/Periodic/SpecType":                   "periodic.spec_type",
		"/Datacenters/0":                       "datacenters[0]",
		"/Constraints/1/RTarget":               "constraint[1].value",
		"/Constraints/-":                       "constraint",
		"/Meta/default":                        "meta.default",
		"/Meta/a~1b":                           `meta."a/b"`,
		"/Meta/":                               `meta.""`,
		"/Meta/0":                              "meta.0",
		"/Newer/1/Thing":                       "Newer[1].Thing",
		"G":                                    "group",
		"G/0/Name":                             "group.api",
		"G/0/Tasks/0/Resources/CPU":            "group.api.task.web.resources.cpu",
		"/taskgroups/0/tasks/0/driver":         "group.api.task.web.driver",
		"G/0/Networks/0/ReservedPorts/0/Value": "group.api.network.port.admin.static",
		"G/0/Networks/0/DynamicPorts/0/Label":  "group.api.network.port.http",
		"G/0/Volumes/data/Source":              "group.api.volume.data.source",
		"G/0/Services/0/Name":                  "group.api.service.shop.name",
		"G/0/Services/0/Checks/0/Type":         "group.api.service.shop.check[0].type",
		"G/0/Services/0/Checks/1/PortLabel":    "group.api.service.shop.check.live.port",
		"G/0/Tasks/0/Templates/0/DestPath":     "group.api.task.web.template.destination",
		"G/0/Tasks/0/Identity/TTL":             "group.api.task.web.identity.ttl",
		"G/0/Tasks/0/Config/args/0":            "group.api.task.web.config.args[0]",
		"G/0/Tasks/0/Config/logging/0/type":    "group.api.task.web.config.logging.type",
		"G/0/Tasks/0/Config/mount/1/source":    "group.api.task.web.config.mount[1].source",
		"G/0/Tasks/0/Config/ports/80":          "group.api.task.web.config.ports.80",
		"G/1/Count":                            `group."a.b \"c\"\n".count`,
		"G/3/Name":                             "group.twin[3]",
		"G/4/Count":                            "group[4].count",
		"G/5":                                  "group.één",
		"G/9/Tasks/0/Driver":                   "group[9].task.driver",
		"/Meta/" + strings.Repeat("é", 500):    `meta."` + strings.Repeat("é", 100) + `…"`,
	} {
		if got := Field(job, pointer(p)); got != want {
			t.Errorf("%q: got %s, want %s", p, got, want)
		}
	}
}

func TestFieldOfAJobThatDidNotParse(t *testing.T) {
	if got, want := Field(nil, pointer("G/0/Tasks/1/Resources/CPU")), "group[0].task[1].resources.cpu"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
