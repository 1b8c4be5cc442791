package explain

import (
	"slices"
	"strings"
)

// A finder lists blocks at or below a node, in the order that Nomad validates them.
type finder func(*node) []*node

// from applies find to each of nodes. The nil finder yields the nodes themselves.
func (find finder) from(nodes []*node) (found []*node) {
	if find == nil {
		return nodes
	}
	for _, n := range nodes {
		found = append(found, find(n)...)
	}
	return found
}

// each finds what is written at the given paths, in which * is every item of a list or map.
func each(paths ...string) finder {
	return func(start *node) (found []*node) {
		for _, path := range paths {
			level := []*node{start}
			for step := range strings.SplitSeq(path, "/") {
				if step == "*" {
					level = finder((*node).children).from(level)
				} else {
					level = finder(func(n *node) []*node { return where([]*node{n.get(step)}, present) }).from(level)
				}
			}
			found = append(found, level...)
		}
		return found
	}
}

// chain applies each finder to what the one before it found.
func chain(finders ...finder) finder {
	return func(n *node) []*node {
		level := []*node{n}
		for _, find := range finders {
			level = find.from(level)
		}
		return level
	}
}

// join lists what each finder finds.
func join(finders ...finder) finder {
	return func(n *node) (found []*node) {
		for _, find := range finders {
			found = append(found, find(n)...)
		}
		return found
	}
}

// repeats keeps the blocks whose key an earlier one has. Nomad reports the later of two.
func repeats(find finder, key func(*node) string) finder {
	return func(n *node) []*node {
		seen := map[string]bool{}
		return where(find(n), func(block *node) bool {
			k := key(block)
			repeated := seen[k]
			seen[k] = true
			return repeated
		})
	}
}

func where(nodes []*node, keep test) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !keep(n) })
}

func itself(n *node) []*node { return []*node{n} }

func groups(job *node) []*node { return job.child("TaskGroups").children() }

// tasks lists a group's tasks and then the proxies that Nomad adds, which sidecar_task blocks stand for.
func tasks(group *node) []*node {
	all := group.child("Tasks").children()
	taken, byKind := map[string]bool{}, map[string]*node{}
	for _, task := range all {
		taken[task.name()], byKind[task.text("Kind")] = true, task
	}
	for _, service := range group.child("Services").children() {
		kind := proxyKind(service)
		if kind == "" {
			continue
		}
		sidecar, name := service.walk("Connect/SidecarTask"), service.name()
		if existing := byKind[kind+":"+name]; existing != nil {
			if kind == "connect-proxy" && sidecar.written {
				existing.override = sidecar
			}
			continue
		}
		sidecar.alias = kind + "-" + name
		if taken[sidecar.alias] && kind == "connect-proxy" {
			sidecar.alias += "-(random)"
		}
		byKind[kind+":"+name] = sidecar
		all = append(all, sidecar)
	}
	return all
}

// sidecars lists the added tasks alone. One of them is meant by a task's name that the job lacks.
func sidecars(group *node) []*node {
	return where(tasks(group), func(task *node) bool { return task.is("SidecarTask") })
}

func allTasks(job *node) []*node { return chain(groups, tasks)(job) }

// mounts counts as Nomad does, which drops the mounts that name no volume.
func mounts(task *node) []*node {
	kept := where(task.get("VolumeMounts").children(), has("Volume"))
	for i, mount := range kept {
		mount.position = i
	}
	return kept
}

// identities puts the default identity first. The last one in the list takes the place of the task's own.
func identities(task *node) []*node {
	listed := task.get("Identities").children()
	for i, identity := range slices.Backward(listed) {
		if identity.name() == defaultIdentity {
			return append([]*node{identity}, slices.Delete(listed, i, i+1)...)
		}
	}
	return append(each("Identity")(task), listed...)
}

// textAt keys a block by one of its fields.
func textAt(path string) func(*node) string { return func(n *node) string { return n.text(path) } }
