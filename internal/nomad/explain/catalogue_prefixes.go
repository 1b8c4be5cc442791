package explain

import "slices"

// topArea builds the tree of areas, joined by the prefixes that lead from one to the next.
func topArea() *area {
	constraint, affinity, spread := newArea(constraintMessages()), newArea(affinityMessages()), newArea(spreadMessages())
	constraints := &prefix{says: "Constraint {n} validation failed: ", among: each("Constraints/*"), otherwise: emptySignal, into: constraint}
	affinities := &prefix{says: "Affinity {n} validation failed: ", among: each("Affinities/*"), into: affinity}
	spreads := &prefix{says: "Spread {n} validation failed: ", among: each("Spreads/*"), into: spread}

	identity := newArea(identityMessages())
	serviceIdentity := &prefix{says: "Service {service:q}: ", among: each("Services/*/Identity"), into: identity}
	service := newArea(slices.Concat(serviceMessages(), checkMessages(), gatewayMessages()),
		&prefix{says: "Check {name} invalid: ", among: each("Checks/*"), into: newArea(checkMessages())},
	)

	template := newArea(templateMessages())
	task := newArea(slices.Concat(taskMessages(), resourceMessages(), taskServiceMessages(), placementMessages()),
		constraints, affinities, serviceIdentity,
		&prefix{says: "service[{i}] … validation failed: ", among: each("Services/*"), into: service},
		&prefix{says: "device {n} failed validation: ", among: each("Resources/Devices/*"), into: newArea(deviceMessages(), constraints, affinities)},
		&prefix{says: "Template {n} validation failed: ", among: each("Templates/*"), into: template},
		&prefix{says: "Template[{i}] ", among: each("Templates/*"), into: template},
		&prefix{says: "Artifact {n} validation failed: ", among: each("Artifacts/*"), into: newArea(artifactMessages())},
		&prefix{says: `Volume Mount ({i}) is invalid: "`, among: mounts, into: newArea(mountMessages())},
		&prefix{says: "Identity {name:q} is invalid: ", among: identities, into: identity},
		&prefix{says: "Identity[{name}] ", among: identities, into: identity},
		&prefix{says: "Action {name} validation failed: ", among: each("Actions/*"), into: newArea(actionMessages())},
		&prefix{says: "Secret {name:q} is invalid: ", among: each("Secrets/*"), into: newArea(secretMessages())},
		&prefix{says: "Vault validation failed: ", among: each("Vault"), into: newArea(vaultMessages())},
		&prefix{says: "Lifecycle validation failed: ", among: each("Lifecycle"), into: newArea(lifecycleMessages())},
		&prefix{says: "Dispatch Payload validation failed: ", among: each("DispatchPayload"), into: newArea(payloadMessages())},
	)

	groupCheck := newArea(groupCheckMessages())
	services := newArea(groupServiceMessages(),
		&prefix{says: "Service[{i}] … validation failed: ", among: each("Services/*"), into: service},
		&prefix{says: "Check {name} invalid: ", among: each("Services/*/Checks/*"), into: groupCheck},
		&prefix{says: "Check {service:q} invalid: ", among: each("Services/*/Checks/*"), into: groupCheck},
	)
	scaling := newArea(nil, &prefix{says: "Scaling policy invalid: ", among: each("Scaling"), into: newArea(scalingMessages())})
	group := newArea(slices.Concat(groupMessages(), strategyMessages(), placementMessages()),
		constraints, affinities, spreads, serviceIdentity,
		&prefix{says: "Task group network validation failed: ", into: newArea(networkMessages())},
		&prefix{says: "Task group service validation failed: ", into: services},
		&prefix{says: "Task group service check validation failed: ", into: services},
		&prefix{says: "Task group scaling policy validation failed: ", into: scaling},
		&prefix{says: "Task group volume validation for {name} failed: ", among: each("Volumes/*"), into: newArea(volumeMessages())},
		&prefix{says: "Task {name} validation failed: ", among: tasks, otherwise: sidecars, into: task},
		&prefix{says: "Task {name:q} has warnings: ", among: tasks, otherwise: sidecars, into: task},
		&prefix{says: "Task {name:q}: ", among: tasks, otherwise: sidecars, into: task},
	)

	return newArea(slices.Concat(jobMessages(), placementMessages(), connectMessages(), clusterMessages(), requestMessages()),
		constraints, affinities, spreads,
		&prefix{says: "Task group {name} validation failed: ", among: groups, into: group},
		&prefix{says: "Group {name:q} has warnings: ", among: groups, into: group},
		&prefix{says: "error in job mutator …: ", into: newArea(connectMessages())},
	)
}

// emptySignal finds what makes the constraint on signals invalid that Nomad adds to a group.
func emptySignal(group *node) []*node {
	blocks := where(each("Tasks/*/Vault", "Tasks/*/Templates/*")(group), at("ChangeMode", oneOf("signal")))
	signals := where(each("ChangeSignal").from(blocks), empty)
	return signals[:min(len(signals), 1)]
}
