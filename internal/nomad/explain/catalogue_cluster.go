package explain

import "cmp"

// clusterMessages refuse what the cluster lacks or forbids. Few of them say which block asks for it.
func clusterMessages() []*section {
	vaults, schedules := chain(allTasks, each("Vault")), chain(allTasks, each("Schedule"))
	return []*section{
		{name: "namespace", reports: once, messages: []message{
			{name: "unknown", says: "job … is in nonexistent namespace {Namespace:q}", among: itself, field: "Namespace", hint: "nomad namespace list shows the ones that exist"},
			{name: "driver_denied", says: "used task driver {Driver:q}", also: []string{"used task drivers [{Driver:q}"}, among: allTasks, field: "Driver", hint: namespaceCapabilities},
			{name: "network_mode_denied", says: "used group network mode {Mode:q}", also: []string{"used group network modes [{Mode:q}"}, among: each("TaskGroups/*/Networks/*"), field: "Mode", hint: namespaceCapabilities},
		}},
		{name: "cluster", reports: once, messages: []message{
			{name: "node_pool_unknown", says: "job … is in nonexistent node pool", field: "NodePool", hint: "nomad node pool list shows the ones that exist"},
			{name: "region_unknown", says: "No path to region", among: itself, field: "Region", value: noneOf("", "global"), hint: "GET /v1/regions lists the ones that exist"},
			{name: "count_limit", says: "total count was greater than", among: largestGroup, field: "Count or Scaling/Min", hint: "the limit is on the sum of all groups' counts"},
			{name: "multiregion_unlicensed", says: "Multiregion jobs are unlicensed", field: "Multiregion", hint: "register the job in each region, or use Nomad Enterprise"},
			{name: "numa_unlicensed", says: "numa scheduling requires", among: chain(allTasks, each("Resources/NUMA")), field: "Affinity", value: noneOf("", "none")},
			{name: "schedule_unlicensed", says: "task schedules requires", among: schedules},
			{name: "identities_unsupported", says: "tasks can only have 1 identity", among: allTasks, field: "Identities", value: nonEmpty},
		}},
		{name: "schedule", messages: []message{
			{name: "cron_missing", says: "must specify cron block", among: schedules, field: "Cron", value: not(present)},
			{name: "start_invalid", says: "cron.start must", among: schedules, field: "Cron/Start"},
			{name: "end_invalid", says: "cron.end must", among: schedules, field: "Cron/End"},
		}},
		{name: "consul", reports: once, messages: []message{
			{name: "cluster_unlicensed", says: "non-default Consul cluster", among: chain(groups, each("Consul", "Services/*", "Tasks/*/Services/*", "Tasks/*/Consul")), when: at("Provider", oneOf("", "consul")), field: "Cluster", value: noneOf("", "default")},
			{name: "partition_mismatch", says: "task.consul.partition {Consul/Partition:q} must match group.consul.partition {group/Consul/Partition:q}", among: allTasks, field: "Consul/Partition"},
			{name: "token_denied", says: "job-submitter consul token denied", hint: "submit with a Consul token that may register the job's services"},
			{name: "token_deprecated", says: "Setting a Consul token when", deprecation: true, hint: "give the Nomad servers default service and task identities for Consul"},
		}},
		{name: "vault", reports: once, messages: []message{
			{name: "not_enabled", says: "Vault {Cluster:q} not enabled", also: []string{"Vault not enabled"}, among: vaults, blame: otherCluster, hint: "the Nomad servers need an enabled vault block for this cluster"},
			{name: "cluster_unlicensed", says: "non-default Vault cluster", among: vaults, field: "Cluster", value: noneOf("", "default")},
			{name: "namespace_unlicensed", says: "multiple Vault namespaces", among: vaults, field: "Namespace or job/VaultNamespace", value: nonEmpty},
			{name: "token_missing", says: "Vault used in the job but missing", among: vaults, hint: "set VAULT_TOKEN, or use workload identity"},
			{name: "token_invalid", says: "failed to lookup Vault token"},
			{name: "policies_denied", says: "Vault token doesn't allow access"},
			{name: "token_deprecated", says: "Setting a Vault token when", deprecation: true, hint: "give the Nomad servers a default identity for Vault"},
		}},
		{name: "vault", messages: []message{
			{name: "identity_missing", says: "Task {task} uses Vault cluster {Cluster} but does not have an identity", among: vaults, field: "Cluster"},
			{name: "identity_unsupported", says: "Task {task} cannot have an identity for Vault", among: vaults},
			{name: "identity_unused", says: "Task {task} has an identity called {name} but no vault block", among: chain(allTasks, identities), when: not(has("task/Vault")), field: "Name", hint: "add a vault block, or rename the identity"},
			{name: "policies_missing", says: "Task {task} has a Vault block with an empty list", among: vaults, field: "Policies", value: empty},
			{name: "policies_ignored", says: "Task {task} has a Vault block with policies but", among: vaults, field: "Policies", value: nonEmpty, hint: "remove policies, and grant them to the Vault role"},
		}},
		{name: "service", messages: []message{
			{name: "identity_unsupported", says: "Service {name} in task group {group} cannot have an identity", also: []string{"Service {name} in task {task} cannot have an identity"}, among: chain(groups, groupServices), field: "Identity", value: present},
			{name: "identity_unnamed", says: "Service {name} in task group {group} has an identity with an empty", also: []string{"Service {name} in task {task} has an identity with an empty"}, among: chain(groups, groupServices), when: has("Identity"), field: "Identity/Name or Identity", hint: "only Consul services use an identity: remove the block"},
		}},
		{name: "resources", messages: []message{
			{name: "memory_max_ignored", says: `Memory oversubscription is not enabled; Task "{group}.{name}" memory_max`, among: allTasks, field: "Resources/MemoryMaxMB", value: nonEmpty, hint: "an operator can allow it with nomad operator scheduler set-config -memory-oversubscription=true"},
		}},
	}
}

const namespaceCapabilities = "nomad namespace status shows what the namespace allows"

func otherCluster(vault *node) *node {
	if cluster := vault.get("Cluster"); noneOf("", "default")(cluster) {
		return cluster
	}
	return nil
}

// largestGroup finds the group that adds most to the job's total count.
func largestGroup(job *node) (largest []*node) {
	var most int64
	for _, group := range groups(job) {
		if count := cmp.Or(group.number("Count"), group.number("Scaling/Min")); count > most {
			largest, most = []*node{group}, count
		}
	}
	return largest
}
