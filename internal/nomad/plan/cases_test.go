package plan_test

import "github.com/admissiond/admissiond/internal/lab"

// cases are patches to testdata/job.json, and what [marked] should find in its plan.
var cases = []struct {
	name, patches string
	// want is for a new job, and for an edited one too unless edited says otherwise.
	want, edited string
	since        lab.Version
}{
	{
		name: "scalars and maps",
		patches: `
			x add /Meta/owner "platform"
			y default /Priority 50
			x replace /TaskGroups/0/Count 1
			x add /TaskGroups/0/Meta/tier "front"
			y replace /TaskGroups/0/Tasks/0/User "app"
			x add /TaskGroups/0/Tasks/0/Env/ZONE "a"
			x add /TaskGroups/0/Tasks/0/Meta/a.b[red]<i> "1"`,
		want: `
			Meta[owner] +x
			Priority +y
			web (+x)
			web/Count +x
			web/Meta[tier] +x
			web/app (Env.ZONE and Meta."a.b(red)‹i>" +x)
			web/app (User +y)
			web/app/Env[ZONE] +x
			web/app/Meta[a.b[red]<i>] +x
			web/app/User +y`,
		edited: `
			Meta[owner] +x
			web (+x)
			web/Count +x
			web/Meta[tier] +x
			web/app (Env.ZONE and Meta."a.b(red)‹i>" +x)
			web/app (User +y)
			web/app/Env[ZONE] +x
			web/app/Meta[a.b[red]<i>] +x
			web/app/User +y`,
	},
	{
		name: "driver config",
		patches: `
			x add /TaskGroups/0/Tasks/0/Config/args/- "--safe"
			x add /TaskGroups/0/Tasks/0/Config/logging/0/config [{"tag": "app"}]
			y add /TaskGroups/0/Tasks/0/Config/labels {"cost": "shop"}`,
		want: `
			web/app (Config.args.1 and Config.logging.0.config +x)
			web/app (Config.labels +y)
			web/app/Config/args[1] +x
			web/app/Config/labels[cost] +y
			web/app/Config/logging[0][config][0][tag] +x`,
	},
	{
		name: "constraints and affinities",
		patches: `
			x add /Constraints/0 {"LTarget": "${meta.rack}", "Operand": "!=", "RTarget": "r2"}
			y add /TaskGroups/1/Affinities/- {"LTarget": "${meta.disk}", "Operand": "=", "RTarget": "ssd"}
			x add /TaskGroups/0/Tasks/0/Constraints/- {"LTarget": "${attr.kernel.name}", "Operand": "=", "RTarget": "linux"}`,
		want: `
			Constraint/* +x
			web/app (Constraints +x)
			web/app/Constraint/* +x
			worker (+y)
			worker/Affinity/* +y`,
	},
	{
		name: "sets of strings",
		patches: `
			x add /Datacenters/- "dc2"
			y add /TaskGroups/0/Services/0/Tags/0 "scraped"`,
		want: `
			Datacenters/dc2 +x
			web (+y)
			web/Service/Tags/scraped +y`,
	},
	{
		name: "services and checks",
		patches: `
			x add /TaskGroups/0/Services/0/Checks/- {"Name": "alive", "Type": "tcp", "Interval": 5000000000, "Timeout": 1000000000}
			y default /TaskGroups/0/Services/0/Checks/0/Method "HEAD"
			y add /TaskGroups/0/Services/0/Meta/owner "platform"
			x add /TaskGroups/0/Services/- {"Name": "admin", "PortLabel": "admin"}`,
		want: `
			web (+x)
			web (+y)
			web/Service/* +x
			web/Service/Check/* +x
			web/Service/Check/Method +y
			web/Service/Meta[owner] +y`,
	},
	{
		name: "a check inherits from its service",
		patches: `
			x add /TaskGroups/0/Services/0/CheckRestart/Limit 3`,
		want: `
			web (+x)
			web/Service/Check/CheckRestart/* +x`,
	},
	{
		name: "templates and artifacts",
		patches: `
			x add /TaskGroups/0/Tasks/0/Templates/0 {"DestPath": "local/ca", "EmbeddedTmpl": "ca"}
			y default /TaskGroups/0/Tasks/0/Templates/1/Perms "0600"
			y add /TaskGroups/0/Tasks/0/Templates/1/Wait {"Min": 1000000000, "Max": 2000000000}
			x add /TaskGroups/0/Tasks/0/Artifacts/- {"GetterSource": "https://example.com/ca.tgz"}`,
		want: `
			web/app (Artifacts and Templates +x)
			web/app (Templates.Perms and Templates.Wait +y)
			web/app/Artifact/* +x
			web/app/Template/* +x
			web/app/Template/Perms +y
			web/app/Template/Template/* +y`,
	},
	{
		name: "networks and ports",
		patches: `
			x add /TaskGroups/0/Networks/0/DynamicPorts/0 {"Label": "metrics"}
			y add /TaskGroups/0/Networks/0/DNS/Servers ["10.0.0.2"]
			x add /TaskGroups/1/Networks/- {"ReservedPorts": [{"Label": "debug", "Value": 9000}]}`,
		want: `
			web (+x)
			web (+y)
			web/Network/DNS/* +y
			web/Network/Dynamic Port/* +x
			worker (+x)
			worker/Network/* +x`,
	},
	{
		name: "volumes",
		patches: `
			x add /TaskGroups/0/Volumes/certs {"Name": "certs", "Type": "host", "Source": "certs"}`,
		want: `
			web (+x)
			web/Volume/* +x`,
	},
	{
		name:  "volume mounts",
		since: "1.11",
		patches: `
			x add /TaskGroups/0/Volumes/certs {"Name": "certs", "Type": "host", "Source": "certs"}
			y add /TaskGroups/0/Tasks/0/VolumeMounts/- {"Volume": "certs", "Destination": "/certs"}`,
		want: `
			web (+x)
			web/Volume/* +x
			web/app (VolumeMounts +y)
			web/app/VolumeMount/* +y`,
	},
	{
		name: "blocks that have defaults",
		patches: `
			x default /TaskGroups/0/Tasks/0/Resources/CPU 100
			x add /TaskGroups/0/Tasks/1/Resources {"MemoryMB": 64}
			y default /TaskGroups/0/RestartPolicy/Attempts 5
			y default /TaskGroups/0/Tasks/0/LogConfig/MaxFiles 3`,
		want: `
			web (+y)
			web/RestartPolicy/Attempts +y
			web/app (LogConfig.MaxFiles +y)
			web/app (Resources.CPU +x)
			web/app/LogConfig/MaxFiles +y
			web/app/Resources/CPU +x
			web/helper (Resources +x)
			web/helper/Resources/MemoryMB +x`,
		edited: `
			web (+y)
			web/RestartPolicy/Attempts +y
			web/app (LogConfig.MaxFiles +y)
			web/app/LogConfig/MaxFiles +y
			web/helper (Resources +x)
			web/helper/Resources/MemoryMB +x`,
	},
	{
		name: "the job's blocks show under its groups",
		patches: `
			x default /Update {"MaxParallel": 3, "AutoRevert": true}
			y default /Reschedule/Delay 60000000000
			z add /TaskGroups/1/Meta/tier "back"`,
		want: `
			web (+x)
			web (+y)
			web/ReschedulePolicy/Delay +y
			web/Update/AutoRevert +x
			worker (+x)
			worker (+y)
			worker (+z)
			worker/Meta[tier] +z
			worker/ReschedulePolicy/Delay +y
			worker/Update/AutoRevert +x
			worker/Update/MaxParallel +x`,
	},
	{
		name: "tasks",
		patches: `
			x add /TaskGroups/1/Tasks/0 {"Name": "logs", "Driver": "docker", "Config": {"image": "logs:1"}}
			y add /TaskGroups/1/Tasks/- {"Name": "init", "Driver": "exec", "Config": {"command": "true"}}
			z add /TaskGroups/1/Tasks/2/Lifecycle/Hook "prestart"`,
		want: `
			worker/init (+y)
			worker/init (Lifecycle.Hook +z)
			worker/init/* +y
			worker/logs (+x)
			worker/logs/* +x`,
	},
	{
		name: "blocks of a task that have no line",
		patches: `
			x add /TaskGroups/0/Tasks/0/RestartPolicy/Attempts 9
			y add /TaskGroups/0/Tasks/1/Lifecycle {"Hook": "poststop"}`,
		want: `
			web/app (RestartPolicy.Attempts +x)
			web/helper (Lifecycle +y)`,
	},
	{
		name: "a group",
		patches: `
			x add /TaskGroups/0 {"Name": "audit", "Tasks": [{"Name": "agent", "Driver": "docker", "Config": {"image": "audit:1"}}]}`,
		want: `
			audit (+x)
			audit/* +x
			audit/agent (+x)
			audit/agent/* +x`,
	},
	{
		name: "a sidecar's block",
		patches: `
			x add /TaskGroups/0/Services/1/Connect/SidecarTask/Env/ZONE "a"
			x add /TaskGroups/0/Services/1/Connect/SidecarTask/Resources {"CPU": 250, "MemoryMB": 64}`,
		want: `
			web (+x)
			web/Service/ConsulConnect/SidecarTask/* +x
			web/connect-proxy-mesh (Env.ZONE and Resources +x)
			web/connect-proxy-mesh/Env[ZONE] +x
			web/connect-proxy-mesh/LogConfig/MaxFileSizeMB +x
			web/connect-proxy-mesh/LogConfig/MaxFiles +x
			web/connect-proxy-mesh/Resources/MemoryMB +x
			web/connect-proxy-mesh/ShutdownDelay +x`,
	},
	{
		name: "a service joins the mesh",
		patches: `
			x add /TaskGroups/0/Services/- {"Name": "extra", "PortLabel": "9090", "Connect": {"SidecarService": {}}}`,
		want: `
			web (+x)
			web/Service/* +x
			web/connect-proxy-extra (+x)
			web/connect-proxy-extra/* +x`,
	},
	{
		name: "removals",
		patches: `
			x remove /TaskGroups/0/Tasks/0/Env/DEBUG
			x remove /TaskGroups/0/Tasks/0/Resources/MemoryMaxMB
			x remove /TaskGroups/0/Tasks/0/Templates/0
			y remove /Constraints/0
			y remove /TaskGroups/0/Services/0/Tags/0
			z remove /TaskGroups/0/Tasks/1`,
		want: `
			web/app (Env.DEBUG, Resources.MemoryMaxMB and Templates -x)`,
		edited: `
			Constraint/* -y
			web (-y)
			web/Service/Tags/* -y
			web/app (Env.DEBUG, Resources.MemoryMaxMB and Templates -x)
			web/app/Env[DEBUG] -x
			web/app/Resources/MemoryMaxMB -x
			web/app/Template/* -x
			web/helper (-z)
			web/helper/* -z`,
	},
	{
		name: "a sidecar is removed",
		patches: `
			x remove /TaskGroups/0/Services/1/Connect`,
		edited: `
			web (-x)
			web/Service/ConsulConnect/* -x
			web/connect-proxy-mesh (-x)
			web/connect-proxy-mesh/* -x`,
	},
	{
		name: "the author's part of a replaced value",
		patches: `
			x replace /Datacenters ["dc0", "dc1"]
			x replace /Constraints [{"LTarget": "${meta.zone}", "Operand": "=", "RTarget": "a"}, {"LTarget": "${meta.rack}", "Operand": "=", "RTarget": "r1"}]
			y replace /TaskGroups/0/Tasks/0/Env {"MODE": "live", "ZONE": "a"}
			y replace /TaskGroups/0/Tasks/0/Config/args ["serve", "--safe"]`,
		want: `
			Constraint/* +x
			Datacenters/dc0 +x
			web/app (Config.args and Env +y)
			web/app/Config/args[1] +y
			web/app/Env[ZONE] +y`,
		edited: `
			Constraint/* +x
			Datacenters/dc0 +x
			web/app (Config.args and Env +y)
			web/app (Env -y)
			web/app/Config/args[1] +y
			web/app/Env[DEBUG] -y
			web/app/Env[ZONE] +y`,
	},
	{
		name: "replaced lists of blocks",
		patches: `
			x replace /TaskGroups/1/Tasks [{"Name": "logs", "Driver": "exec"}, {"Name": "app", "Driver": "docker", "User": "app", "Config": {"image": "app:1"}}]
			y replace /TaskGroups/0/Tasks/0/Config/logging [{"type": "journald", "driver": "local"}]`,
		want: `
			web/app (Config.logging +y)
			web/app/Config/logging[0][driver] +y
			worker/app (fields +x)
			worker/app/User +x
			worker/logs (+x)
			worker/logs/* +x`,
	},
	{
		name: "a gateway",
		patches: `
			x add /TaskGroups/0/Services/- {"Name": "out", "Connect": {"Gateway": {"Terminating": {"Services": [{"Name": "db"}]}}}}`,
		want: `
			web (+x)
			web/Service/* +x
			web/connect-terminating-out (+x)
			web/connect-terminating-out/* +x`,
	},
	{
		name: "a long summary",
		patches: `
			x default /TaskGroups/0/Tasks/0/Env {"A": "1", "B": "1", "C": "1", "D": "1", "E": "1"}`,
		want: `
			web/app (Env.A, Env.B, Env.C and 2 more +x)
			web/app/Env[A] +x
			web/app/Env[B] +x
			web/app/Env[C] +x
			web/app/Env[D] +x
			web/app/Env[E] +x`,
	},
	{
		name:  "identities",
		since: "1.7",
		patches: `
			x add /TaskGroups/0/Tasks/0/Identities/- {"Name": "aws", "Audience": ["aws"], "File": true}`,
		want: `
			web/app (Identities +x)
			web/app/Identity/* +x`,
	},
}
