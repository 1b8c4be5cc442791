package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad/plan"
)

// TestOneFieldOfEachBlock finds a policy's one field among the author's, under whatever names the diff uses.
func TestOneFieldOfEachBlock(t *testing.T) {
	t.Parallel()
	const (
		group = "/TaskGroups/0"
		proxy = group + "/Services/0/Connect/SidecarService/Proxy"
		task  = group + "/Tasks/0"

		shownProxy   = "g/Service/ConsulConnect/SidecarService/ConsulProxy"
		shownGateway = "g/Service/ConsulConnect/Gateway"
	)
	nomad := lab.SharedNomad(t, lab.NomadConfig{})
	for patch, want := range map[string]string{
		`/Periodic/ProhibitOverlap true`:            "Periodic/ProhibitOverlap",
		`/Periodic/Specs/- "@hourly"`:               "Periodic/Specs/@hourly",
		`/ParameterizedJob/MetaOptional/- "trace"`:  "ParameterizedJob/MetaOptional/trace",
		`/UI/Links/1/URL "https://example.com/new"`: "UI/Link/Url",

		group + `/EphemeralDisk/Sticky true`:                   "g/EphemeralDisk/Sticky",
		group + `/Disconnect/Replace false`:                    "g/Disconnect/Replace",
		group + `/Scaling/Policy/interval "5s"`:                "g/Scaling/Policy/interval",
		group + `/Scaling/Min 2`:                               "g/Count g/Scaling/Min",
		group + `/Volumes/a/ReadOnly true`:                     "g/Volume/ReadOnly",
		group + `/Volumes/b/MountOptions/MountFlags ["ro"]`:    "g/Volume/MountOptions/MountFlags/*",
		group + `/Networks/0/CNI/Args/zone "a"`:                "g/Network/CNIConfig/zone",
		group + `/Networks/0/DynamicPorts/0/To 80`:             "g/Network/Dynamic_Port/To",
		group + `/Services/0/Weights/Warning 2`:                "g/Service/Weights/Warning",
		group + `/Services/0/Checks/0/Header/Trace ["1"]`:      "g/Service/Check/Header/Trace[0]",
		group + `/Services/0/Checks/1/Timeout 1000000000`:      "g/Service/Check/Timeout",
		group + `/Services/1/Connect/Gateway/Proxy/Config/a 1`: shownGateway + "/Proxy/Config/a",

		group + `/Services/1/Connect/Gateway/Ingress/Listeners/0/Services/0/Hosts/- "b.example.com"`: shownGateway + "/Ingress/Listener/ConsulIngressService/Hosts/b.example.com",
		group + `/Services/2/Connect/Gateway/Terminating/Services/1/CAFile "ca"`:                     shownGateway + "/Terminating/Service/CAFile",

		proxy + `/Config/protocol "http"`:         shownProxy + "/Config/protocol",
		proxy + `/Upstreams/1/Datacenter "dc2"`:   shownProxy + "/ConsulUpstreams/Datacenter",
		proxy + `/Expose/Paths/0/Protocol "http"`: shownProxy + "/Expose/Paths/Protocol",

		task + `/Identity/File true`:                     "g/t/Identity/File",
		task + `/Identities/0/Audience/- "gcp"`:          "g/t/Identity/Audience/gcp",
		task + `/Resources/Cores 2`:                      "g/t/Resources/CPU g/t/Resources/Cores",
		task + `/Resources/Devices/1/Count 2`:            "g/t/Resources/Device/Count",
		task + `/Actions/1/Args ["-v"]`:                  "g/t/Action/Args/*",
		task + `/Artifacts/1/GetterOptions/depth "1"`:    "g/t/Artifact/GetterOptions[depth]",
		task + `/Templates/0/ChangeScript/Timeout 10000`: "g/t/Template/ChangeScript/Timeout",
	} {
		job, changes := mutate(t, read(t, "testdata/blocks.json"), "x add "+patch)
		diff := send(t, nomad, "/v1/job/blocks/plan", job).Get("Diff")
		var got []string
		for _, line := range marked(t, plan.Annotate(diff, job, changes)) {
			if name, isField := strings.CutSuffix(line, " +x"); isField {
				got = append(got, strings.ReplaceAll(name, " ", "_"))
			}
		}
		slices.Sort(got)
		if d := cmp.Diff(strings.Fields(want), got); d != "" {
			t.Errorf("%s (-want +got):\n%s", patch, d)
		}
	}
}
