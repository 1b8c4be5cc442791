package jobspec

import (
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/rewrite"
)

// The tasks that Nomad starts from for a Connect service. Like all tasks, they are
// shown without the constraints and identities that the server implies.
var (
	proxyTask   = envoyTask("${meta.connect.sidecar_image}", &api.TaskLifecycle{Hook: api.TaskLifecycleHookPrestart, Sidecar: true})
	gatewayTask = envoyTask("${meta.connect.gateway_image}", nil)
)

func envoyTask(image string, lifecycle *api.TaskLifecycle) *rewrite.Value {
	return constant(api.Task{
		Config: map[string]any{
			"image": image,
			"args": []string{
				"-c", "${NOMAD_SECRETS_DIR}/envoy_bootstrap.json",
				"-l", "${meta.connect.log_level}",
				"--concurrency", "${meta.connect.proxy_concurrency}",
				"--disable-hot-restart",
			},
		},
		Lifecycle:     lifecycle,
		Resources:     &api.Resources{CPU: new(250), MemoryMB: new(128)},
		LogConfig:     &api.LogConfig{MaxFiles: new(2), MaxFileSizeMB: new(2)},
		ShutdownDelay: 5 * time.Second,
	})
}

// mergeSidecarTasks lays the views of SidecarTask blocks over that of a task, in order.
func mergeSidecarTasks(task *rewrite.Value, blocks []*rewrite.Value) *rewrite.Value {
	if len(blocks) == 0 {
		return task
	}
	merged := draftOf(task)
	config, env, meta := draftOf(task.Get("Config")), draftOf(task.Get("Env")), draftOf(task.Get("Meta"))
	resources, logs := draftOf(task.Get("Resources")), draftOf(task.Get("LogConfig"))
	driver := task.Get("Driver")
	for _, block := range blocks {
		if other := block.Get("Driver"); other != nil && other.Text() != driver.Text() {
			driver, config = other, draftOf(nil) // one driver's settings mean nothing to another
		}
		config.setAll(block.Get("Config"))
		env.setAll(block.Get("Env"))
		meta.setAll(block.Get("Meta"))
		merged.setNonZero(block, "Name", "Driver", "User", "KillSignal", "VolumeMounts", "Identities")
		merged.set("ShutdownDelay", block.Get("ShutdownDelay"))
		merged.set("KillTimeout", block.Get("KillTimeout"))
		if block.Get("KillTimeout").IsZero() {
			merged.set("KillTimeout", defaults.Get("Task").Get("KillTimeout"))
		}
		resources.setNonZero(block.Get("Resources"), "CPU", "Cores", "MemoryMB", "MemoryMaxMB", "Networks", "Devices", "SecretsMB")
		logs.setNonZero(withoutNegative(block.Get("LogConfig"), "MaxFiles", "MaxFileSizeMB"), "MaxFiles", "MaxFileSizeMB")
	}
	merged.set("Config", config.value())
	merged.set("Env", env.value())
	merged.set("Meta", meta.value())
	merged.set("Resources", resources.value())
	merged.set("LogConfig", logs.value())
	return merged.value()
}

// A draft is an object under construction. Unlike [rewrite.Value.With], setting a key copies nothing.
type draft struct {
	members []rewrite.Member
	places  map[string]int
}

func draftOf(object *rewrite.Value) *draft {
	d := &draft{places: make(map[string]int, object.Len())}
	d.setAll(object)
	return d
}

// set removes the key if value is nil.
func (d *draft) set(key string, value *rewrite.Value) {
	if i, found := d.places[key]; found {
		d.members[i].Value = value
		return
	}
	d.places[key] = len(d.members)
	d.members = append(d.members, rewrite.Member{Key: key, Value: value})
}

func (d *draft) setAll(from *rewrite.Value) {
	for key, value := range from.Members() {
		d.set(key, value)
	}
}

func (d *draft) setNonZero(from *rewrite.Value, keys ...string) {
	for _, key := range keys {
		if value := from.Get(key); !value.IsZero() {
			d.set(key, value)
		}
	}
}

// value ends the draft. It is nil if there are no members.
func (d *draft) value() *rewrite.Value {
	if len(d.members) == 0 {
		return nil
	}
	return rewrite.Object(d.members...)
}
