package jobspec

import (
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/rewrite"
)

var (
	jobLayout          = layouts["Job"]
	groupLayout        = layouts["TaskGroup"]
	taskLayout         = layouts["Task"]
	serviceLayout      = layouts["Service"]
	checkLayout        = layouts["ServiceCheck"]
	checkRestartLayout = layouts["CheckRestart"]
	consulLayout       = layouts["Consul"]
	migrateLayout      = layouts["MigrateStrategy"]
	rescheduleLayout   = layouts["ReschedulePolicy"]
	restartLayout      = layouts["RestartPolicy"]
	scalingLayout      = layouts["ScalingPolicy"]
	updateLayout       = layouts["UpdateStrategy"]
)

// A scope is all that a group, task or service takes from the blocks around it.
// Each level passes on no more than the next one needs, so that an edit
// elsewhere does not give it a new view.
type scope struct {
	jobName, groupName, taskName *rewrite.Value

	// For groups.
	jobType, consulNamespace, update, reschedule, migrate *rewrite.Value
	// For tasks.
	restart *rewrite.Value
}

// listInScope returns the view of a list whose items depend on their scope.
func (v *Viewer) listInScope(
	in scope, list *rewrite.Value, view func(*Viewer, *scope, *rewrite.Value) *rewrite.Value,
) *rewrite.Value {
	if list.IsZero() {
		return nil
	}
	s := new(in)
	return v.remember(list, nil, s, func() *rewrite.Value {
		return mapEach(list, func(item *rewrite.Value) *rewrite.Value {
			return v.remember(item, nil, s, func() *rewrite.Value { return view(v, s, item) })
		})
	})
}

func (v *Viewer) job(job *rewrite.Value) *rewrite.Value {
	s := scope{
		jobName:         firstSet(job.Get("Name"), job.Get("ID")),
		jobType:         typeOf(job),
		consulNamespace: job.Get("ConsulNamespace"),
		update:          job.Get("Update"),
		reschedule:      job.Get("Reschedule"),
		migrate:         job.Get("Migrate"),
	}
	if runsForEver(s.jobType.Text()) {
		s.update = firstSet(s.update, defaultUpdate)
	}
	return v.build(jobLayout, job,
		rewrite.Member{Key: "Update", Value: v.block(updateLayout, s.update)},
		rewrite.Member{Key: "TaskGroups", Value: v.listInScope(s, job.Get("TaskGroups"), (*Viewer).group)},
	)
}

func typeOf(job *rewrite.Value) *rewrite.Value {
	return firstSet(job.Get("Type"), defaults.Get("Job").Get("Type"))
}

func runsForEver(jobType string) bool {
	return jobType == api.JobTypeService || jobType == api.JobTypeSystem
}

func (v *Viewer) group(s *scope, group *rewrite.Value) *rewrite.Value {
	names := scope{jobName: s.jobName, groupName: group.Get("Name")}
	tasks, restart := names, batchRestart
	if runsForEver(s.jobType.Text()) {
		restart = serviceRestart
	}
	tasks.restart = v.inherit(restartLayout, restart, group.Get("RestartPolicy"))
	return v.build(groupLayout, group,
		rewrite.Member{Key: "Tasks", Value: v.listInScope(tasks, group.Get("Tasks"), (*Viewer).task)},
		rewrite.Member{Key: "Services", Value: v.listInScope(names, group.Get("Services"), (*Viewer).service)},
		rewrite.Member{Key: "RestartPolicy", Value: v.block(restartLayout, tasks.restart)},
		rewrite.Member{Key: "ReschedulePolicy", Value: v.reschedule(s, group.Get("ReschedulePolicy"))},
		rewrite.Member{Key: "Update", Value: v.update(s, group.Get("Update"))},
		rewrite.Member{Key: "Migrate", Value: v.migrate(s, group.Get("Migrate"))},
		rewrite.Member{Key: "Consul", Value: v.consul(s, group.Get("Consul"))},
		rewrite.Member{Key: "Scaling", Value: v.scaling(group.Get("Scaling"), group.Get("Count"))},
	)
}

func (v *Viewer) reschedule(s *scope, own *rewrite.Value) *rewrite.Value {
	written, fallback := v.inherit(rescheduleLayout, s.reschedule, own), otherReschedule
	switch s.jobType.Text() {
	case api.JobTypeService:
		fallback = serviceReschedule
	case api.JobTypeBatch:
		fallback = batchReschedule
	case api.JobTypeSystem, api.JobTypeSysbatch:
		if written == nil {
			return nil
		}
	}
	return v.block(rescheduleLayout, v.inherit(rescheduleLayout, fallback, written))
}

func (v *Viewer) update(s *scope, own *rewrite.Value) *rewrite.Value {
	update := v.block(updateLayout, v.inherit(updateLayout, s.update, own))
	if !own.IsNull() {
		return update
	}
	// A job's block of nothing but zeros is not handed down.
	for _, value := range update.Members() {
		if !value.IsZero() {
			return update
		}
	}
	return nil
}

func (v *Viewer) migrate(s *scope, own *rewrite.Value) *rewrite.Value {
	written := v.inherit(migrateLayout, s.migrate, own)
	if written == nil && s.jobType.Text() != api.JobTypeService {
		return nil
	}
	return v.block(migrateLayout, v.inherit(migrateLayout, defaultMigrate, written))
}

func (v *Viewer) consul(s *scope, own *rewrite.Value) *rewrite.Value {
	if !own.IsNull() && own.Get("Namespace").IsZero() && !s.consulNamespace.IsZero() {
		own = own.With("Namespace", s.consulNamespace)
	}
	return v.block(consulLayout, own)
}

func (v *Viewer) scaling(own, count *rewrite.Value) *rewrite.Value {
	if own.IsNull() {
		return nil
	}
	count = firstSet(count, defaults.Get("TaskGroup").Get("Count"))
	own = fill(v.inherit(scalingLayout, defaultScaling, own), "Min", count)
	return v.block(scalingLayout, own)
}

func (v *Viewer) task(s *scope, task *rewrite.Value) *rewrite.Value {
	names := scope{jobName: s.jobName, groupName: s.groupName, taskName: firstSet(task.Get("Name"), rewrite.String(""))}
	restart := v.inherit(restartLayout, s.restart, task.Get("RestartPolicy"))
	return v.build(taskLayout, task,
		rewrite.Member{Key: "RestartPolicy", Value: v.block(restartLayout, restart)},
		rewrite.Member{Key: "Services", Value: v.listInScope(names, task.Get("Services"), (*Viewer).service)},
	)
}

func (v *Viewer) service(s *scope, service *rewrite.Value) *rewrite.Value {
	name := service.Get("Name")
	if name.IsZero() {
		text := clip(s.jobName.Text()) + "-" + clip(s.groupName.Text())
		if s.taskName != nil {
			text += "-" + clip(s.taskName.Text())
		}
		name = rewrite.String(text)
	}
	var checks *rewrite.Value
	if written := service.Get("Checks"); !written.IsZero() {
		onUpdate, restart := service.Get("OnUpdate"), service.Get("CheckRestart")
		checks = mapEach(written, func(check *rewrite.Value) *rewrite.Value {
			return v.check(check, onUpdate, restart)
		})
	}
	return v.build(serviceLayout, service,
		rewrite.Member{Key: "Name", Value: name},
		rewrite.Member{Key: "Checks", Value: checks},
	)
}

// check takes the OnUpdate and CheckRestart of its service.
func (v *Viewer) check(check, onUpdate, restart *rewrite.Value) *rewrite.Value {
	if check.Get("OnUpdate").IsZero() && !onUpdate.IsZero() {
		check = check.With("OnUpdate", onUpdate)
	}
	own := check.Get("CheckRestart")
	if !restart.IsNull() {
		own = v.inherit(checkRestartLayout, restart, withoutNegative(own, "Limit"))
	}
	if !own.IsNull() {
		check = check.With("CheckRestart", v.inherit(checkRestartLayout, defaultCheckRestart, own))
	}
	return v.block(checkLayout, check)
}

// inherit returns the block own with its unset fields taken from outer, or nil if both are null.
// Unknown fields are not handed down: only a Nomad that knows them can tell whether they should be.
func (v *Viewer) inherit(l *layout, outer, own *rewrite.Value) *rewrite.Value {
	if outer.IsNull() {
		return firstSet(own)
	}
	outer = v.merge(outer, nil, func() *rewrite.Value {
		var room [usualSlots]*rewrite.Value
		if known, unknown := l.spread(outer, room[:0]); len(unknown) > 0 {
			return l.gather(known, nil)
		}
		return outer
	})
	if own.IsNull() {
		return outer
	}
	return v.merge(outer, own, func() *rewrite.Value {
		var room [usualSlots]*rewrite.Value
		values, unknown := l.spread(own, room[:0])
		for i, value := range values {
			if s := &l.slots[i]; s.Unset(value) {
				values[i] = outer.Get(s.Name)
			}
		}
		return l.gather(values, unknown)
	})
}

// merge returns what compute gave the first time that it was asked about two blocks.
func (v *Viewer) merge(outer, own *rewrite.Value, compute func() *rewrite.Value) *rewrite.Value {
	pair := [2]*rewrite.Value{outer, own}
	if v.merged == nil {
		v.merged = map[[2]*rewrite.Value]*rewrite.Value{}
	}
	merged := v.merged[pair]
	if merged == nil {
		merged = compute()
		v.merged[pair] = merged
	}
	return merged
}

// clip shortens a name that is about to be copied into a service's, so that a
// small job cannot have a huge view. Nomad refuses service names far shorter than this.
func clip(name string) string {
	const longest = 256
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%.*s", longest, name)
}
