package jobspec

import "github.com/admissiond/admissiond/rewrite"

var (
	stepGroups   = rewrite.String("TaskGroups")
	stepTasks    = rewrite.String("Tasks")
	stepServices = rewrite.String("Services")
	stepConnect  = rewrite.String("Connect")
	stepSidecar  = rewrite.String("SidecarTask")
)

// A Task is a task that Nomad will run.
type Task struct {
	// Value is the task's view.
	Value *rewrite.Value
	// Index is its place in the group's Tasks, or -1 if Nomad adds it.
	Index int
	// Service is the place in the group's Services of the one that adds
	// the task or whose SidecarTask block changes it, or -1.
	Service int
}

// Tasks lists every task that the job will run, as objects {task, group, path}
// that share their values with view, which is a result of [Viewer.View].
//
// The tasks that Nomad adds for Connect sidecars and gateways follow their group's
// own. Their path leads to the service's SidecarTask block, or to where it would be.
// A stored job has them among its Tasks already, and they keep that path unless
// the block changes them.
func Tasks(view *rewrite.Value) *rewrite.Value {
	var entries []*rewrite.Value
	for g, group := range TasksByGroup(view) {
		groupIndex := rewrite.Int(int64(g))
		for _, task := range group.Tasks {
			var path *rewrite.Value
			if task.Service < 0 {
				path = rewrite.List(stepGroups, groupIndex, stepTasks, rewrite.Int(int64(task.Index)))
			} else {
				path = rewrite.List(stepGroups, groupIndex, stepServices, rewrite.Int(int64(task.Service)), stepConnect, stepSidecar)
			}
			entries = append(entries, rewrite.Object(
				rewrite.Member{Key: "task", Value: task.Value},
				rewrite.Member{Key: "group", Value: group.Group},
				rewrite.Member{Key: "path", Value: path},
			))
		}
	}
	return rewrite.List(entries...)
}

// GroupTasks is the view of a group, with the tasks that it will run.
type GroupTasks struct {
	Group *rewrite.Value
	Tasks []Task
}

// TasksByGroup is [Tasks] for Go callers.
func TasksByGroup(view *rewrite.Value) []GroupTasks {
	groups := view.Get("TaskGroups")
	all := make([]GroupTasks, groups.Len())
	job := variablesOf(view)
	for g, group := range groups.Items() {
		tasks := make([]Task, group.Get("Tasks").Len())
		for i, task := range group.Get("Tasks").Items() {
			tasks[i] = Task{Value: task, Index: i, Service: -1}
		}
		all[g] = GroupTasks{Group: group, Tasks: withConnect(tasks, group, job)}
	}
	return all
}
