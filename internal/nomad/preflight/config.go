package preflight

import (
	"slices"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/internal/nomad/preflight/drivers"
	"github.com/admissiond/admissiond/internal/suggest"
	"github.com/admissiond/admissiond/rewrite"
)

var (
	configUnknownKey = newCode("config_unknown_key", diag.KindUnknown)
	configMissingKey = newCode("config_missing_key", diag.KindRequired)
)

const willFail = ", so this task will fail on its node"

// taskSettings are a task's own, which people put into its config.
var taskSettings = []string{
	"env", "user", "resources", "template", "artifact", "service", "volume_mount", "kill_signal", "kill_timeout", "meta",
}

// checkConfigs holds each task's config against its driver's settings. Only a client does that.
func checkConfigs(p *pass) {
	for _, t := range p.tasks {
		if t.driver == nil {
			continue
		}
		c := configChecker{p, t.driver}
		// A sidecar_task's config is laid over Envoy's, which has the required keys.
		c.block(t.Child("Config"), t.driver.Settings, t.Effective().Get("Config"))
		c.checkCombinations(t)
	}
}

type configChecker struct {
	*pass
	driver *drivers.Driver
}

// block checks the keys of a config, or of a block in one. effective is the block as the driver gets it.
func (c configChecker) block(block *jobspec.Cursor, settings drivers.Settings, effective *rewrite.Value) {
	var meant []string // a missing key that an unknown one was meant for needs no finding of its own
	hasRequired := false
	for key, value := range block.Value.Members() {
		setting, isKnown := settings[key]
		hasRequired = hasRequired || (setting.Required && !effective.Get(key).IsZero())
		switch {
		case c.isFull(), key == "//": // a comment, in HCL's JSON syntax
		case isInterpolated(key):
			meant = append(meant, settings.Keys()...)
		case !isKnown:
			meant = append(meant, c.unknownKey(block.Child(key), settings))
		case !value.IsNull():
			c.setting(block, key, setting)
		}
	}
	if hasRequired { // at most one is
		return
	}
	for key, setting := range settings {
		if setting.Required && effective.Get(key).IsZero() && !slices.Contains(meant, key) {
			c.report(configMissingKey, block.Child(key).Path(),
				"the %s driver needs the setting %q"+willFail, c.driver.Name, key)
		}
	}
}

// unknownKey reports a key, and returns the one that was meant, or "".
func (c configChecker) unknownKey(at *jobspec.Cursor, settings drivers.Settings) string {
	meant := suggest.Guess{Name: settings.Synonym(at.Key), Sure: true}
	if meant.Name == "" {
		meant = suggest.Among(at.Key, settings.Keys())
	}
	isTopLevel := at.Parent.Key == "Config"
	isTasks := isTopLevel && slices.Contains(taskSettings, at.Key)
	_, isDockers := drivers.Docker.Settings[at.Key]
	if c.driver == drivers.Podman && meant.Name == "" && !isTasks && !isDockers {
		return "" // the plugin gains settings often
	}
	found := c.report(configUnknownKey, at.Path(), "the %s driver has no setting %.80q%s"+willFail,
		c.driver.Name, at.Key, inBlock(at))
	if isTasks {
		found.meantKey(suggest.Guess{}).hint("%s belongs in the task, beside config", at.Key)
		return ""
	}
	meant.Sure = meant.Sure && at.Parent.Value.Get(meant.Name) == nil && fits(at.Value, settings[meant.Name].Shape)
	found.meantKey(meant)
	return meant.Name
}

// inBlock names the block that a setting is in, unless that is the config itself.
func inBlock(setting *jobspec.Cursor) string {
	block := setting.Parent
	if block.Parent.Value.Kind() == rewrite.KindList {
		block = block.Parent
	}
	if block.Key == "Config" {
		return ""
	}
	return " in " + block.Key
}
