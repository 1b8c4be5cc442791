package jobspec

import (
	"encoding/json"
	"path"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/rewrite"
)

// defaults holds, by the name of a struct, what its unset fields become
// wherever it stands. An empty block gets its own defaults in turn.
var defaults = rewrite.Object(
	named(api.Affinity{Weight: new(int8(50))}),
	named(api.ChangeScript{Timeout: new(5 * time.Second), FailOnError: new(false), RunOnFirstRender: new(false)}),
	named(api.Consul{Cluster: "default"}),
	named(api.ConsulGatewayProxy{ConnectTimeout: new(5 * time.Second)}),
	named(api.ConsulIngressListener{Protocol: "tcp"}),
	named(api.DisconnectStrategy{Replace: new(true), Reconcile: new(api.ReconcileOptionBestScore)}),
	named(*api.DefaultEphemeralDisk()),
	named(api.Job{
		Namespace: new(api.DefaultNamespace), Type: new(api.JobTypeService), Priority: new(api.JobDefaultPriority),
		AllAtOnce: new(false), Stop: new(false), Stable: new(false), Version: new(uint64(0)),
		CreateIndex: new(uint64(0)), ModifyIndex: new(uint64(0)), JobModifyIndex: new(uint64(0)),
	}),
	named(*api.DefaultLogConfig()),
	named(api.Multiregion{Strategy: &api.MultiregionStrategy{}}),
	named(api.MultiregionRegion{Count: new(1)}),
	named(api.MultiregionStrategy{MaxParallel: new(0)}),
	named(api.NUMAResource{Affinity: "none"}),
	named(api.PeriodicConfig{
		Enabled: new(true), SpecType: new(api.PeriodicSpecCron), ProhibitOverlap: new(false), TimeZone: new("UTC"),
	}),
	named(api.RequestedDevice{Count: new(uint64(1))}),
	named(*api.DefaultResources()),
	named(api.Service{
		AddressMode: "auto", OnUpdate: api.OnUpdateRequireHealthy, Provider: api.ServiceProviderConsul, Cluster: "default",
	}),
	named(api.ServiceCheck{OnUpdate: api.OnUpdateRequireHealthy}),
	named(api.ServiceWeights{Passing: 1, Warning: 1}),
	named(api.SidecarTask{
		Resources: &api.Resources{}, LogConfig: &api.LogConfig{},
		KillTimeout: new(5 * time.Second), ShutdownDelay: new(time.Duration(0)),
	}),
	named(api.Spread{Weight: new(int8(50))}),
	named(api.Task{Resources: &api.Resources{}, LogConfig: &api.LogConfig{}, KillTimeout: new(5 * time.Second)}),
	named(api.TaskArtifact{GetterMode: new("any"), GetterInsecure: new(false), RelativeDest: new("local/")}),
	named(api.TaskCSIPluginConfig{MountDir: "/csi", StagePublishBaseDir: "/local/csi", HealthTimeout: 30 * time.Second}),
	named(api.TaskGroup{Count: new(1), EphemeralDisk: &api.EphemeralDisk{}}),
	named(api.Template{
		ChangeMode: new("restart"), Once: new(false), Splay: new(5 * time.Second), Perms: new("0644"),
		LeftDelim: new("{{"), RightDelim: new("}}"), Envvars: new(false), ErrMissingKey: new(false),
		VaultGrace: new(time.Duration(0)),
	}),
	named(*api.DefaultUpdateStrategy()),
	named(api.Vault{
		Cluster: "default", Env: new(true), DisableFile: new(false), AllowTokenExpiration: new(false),
		ChangeMode: new("restart"), ChangeSignal: new("SIGHUP"),
	}),
	named(api.VolumeMount{PropagationMode: new(api.VolumeMountPropagationPrivate), ReadOnly: new(false)}),
)

// The defaults of blocks that get them in some places, or in some types of job, only.
var (
	defaultUpdate       = constant(*api.DefaultUpdateStrategy())
	defaultMigrate      = constant(*api.DefaultMigrateStrategy())
	defaultScaling      = constant(api.ScalingPolicy{Enabled: new(true), Type: api.ScalingPolicyTypeHorizontal})
	defaultCheckRestart = constant(api.CheckRestart{Grace: new(time.Second)})

	serviceReschedule = constant(*api.NewDefaultReschedulePolicy(api.JobTypeService))
	batchReschedule   = constant(*api.NewDefaultReschedulePolicy(api.JobTypeBatch))
	otherReschedule   = constant(*api.NewDefaultReschedulePolicy(api.JobTypeSystem))

	serviceRestart = constant(api.RestartPolicy{
		Attempts: new(2), Interval: new(30 * time.Minute), Delay: new(15 * time.Second),
		Mode: new(api.RestartPolicyModeFail), RenderTemplates: new(false),
	})
	batchRestart = constant(api.RestartPolicy{
		Attempts: new(3), Interval: new(24 * time.Hour), Delay: new(15 * time.Second),
		Mode: new(api.RestartPolicyModeFail), RenderTemplates: new(false),
	})
)

// adjustments run before a struct gets its defaults. They set the fields whose
// default depends on a neighbour, and unset the values that Nomad treats as unset.
var adjustments = map[string]func(block *rewrite.Value) *rewrite.Value{
	"Job": func(job *rewrite.Value) *rewrite.Value {
		return fill(job, "Name", job.Get("ID"))
	},
	"TaskGroup": func(group *rewrite.Value) *rewrite.Value {
		return fill(group, "Count", group.Get("Scaling").Get("Min"))
	},
	"Resources": func(resources *rewrite.Value) *rewrite.Value {
		if resources.Get("Cores").IsNull() {
			return resources
		}
		return fill(resources, "CPU", rewrite.Int(0))
	},
	"TaskArtifact": func(artifact *rewrite.Value) *rewrite.Value {
		if artifact.Get("GetterMode").Text() != "file" {
			return artifact
		}
		file := path.Base(artifact.Get("GetterSource").Text())
		return fill(artifact, "RelativeDest", rewrite.String(path.Join("local", file)))
	},
	"Template": func(template *rewrite.Value) *rewrite.Value {
		if signal := template.Get("ChangeSignal").Text(); signal != strings.ToUpper(signal) {
			return template.With("ChangeSignal", rewrite.String(strings.ToUpper(signal)))
		}
		if template.Get("ChangeMode").Text() == "signal" {
			return fill(template, "ChangeSignal", rewrite.String("SIGHUP"))
		}
		return template
	},
	"PeriodicConfig": func(periodic *rewrite.Value) *rewrite.Value {
		if periodic.Get("TimeZone").IsZero() {
			return periodic.With("TimeZone", nil)
		}
		return periodic
	},
	"ServiceCheck": func(check *rewrite.Value) *rewrite.Value {
		return withoutNegative(check, "SuccessBeforePassing", "FailuresBeforeCritical", "FailuresBeforeWarning")
	},
	"ServiceWeights": func(weights *rewrite.Value) *rewrite.Value {
		return withoutNegative(weights, "Passing", "Warning")
	},
}

// fill sets a field of block that is null or absent.
func fill(block *rewrite.Value, field string, value *rewrite.Value) *rewrite.Value {
	if value.IsNull() || !block.Get(field).IsNull() {
		return block
	}
	return block.With(field, value)
}

func withoutNegative(block *rewrite.Value, fields ...string) *rewrite.Value {
	for _, field := range fields {
		if block.Get(field).Int() < 0 {
			block = block.With(field, nil)
		}
	}
	return block
}

// named returns a struct of nomad/api as JSON, under the name of its type.
func named[T any](block T) rewrite.Member {
	t := rewrite.TypeOf[T]()
	data, err := json.Marshal(block)
	if err != nil {
		panic(err)
	}
	value, err := rewrite.Parse(data, t)
	if err != nil {
		panic(err)
	}
	return rewrite.Member{Key: t.Name, Value: value}
}

// constant returns the view of block, for all requests to share.
func constant[T any](block T) *rewrite.Value {
	raw := named(block)
	return new(Viewer).block(layouts[raw.Key], raw.Value)
}
