package routes

import (
	"slices"

	"github.com/hashicorp/nomad/api"
)

// The patterns that other code needs to tell from the rest.
const (
	Jobs            = "/v1/jobs"
	Validate        = "/v1/validate/job"
	ParsePath       = "/v1/jobs/parse"
	DispatchPayload = "/v1/job/*/dispatch/payload"
	HostVolume      = "/v1/volume/host/*"

	jobPrefix = "/v1/job/"
)

var registerByID = Route{Put, "/v1/job/*", Submit, "job", "register", JobBody, withJob[api.JobRegisterRequest]()}

// table is in the order in which Nomad tries its routes: the first that fits is the one.
var table = []Route{
	{Put, Jobs, Submit, "job", "register", JobBody, registerByID.body},
	{Put, Validate, Submit, "job", "validate", ValidateBody, withJob[api.JobValidateRequest]()},
	{Put, ParsePath, Parse, "", "", Query, nil},
	{Put, "/v1/job/*/plan", Submit, "job", "plan", JobBody, withJob[api.JobPlanRequest]()},
	{Put, "/v1/job/*/scale", RunStored, "job", "scale", Query, exactly[api.ScalingRequest]()},
	{Put, "/v1/job/*/revert", RunStored, "job", "revert", QueryThenBody, exactly[revertBody]()},
	{Put, "/v1/job/*/stable", RunStored, "job", "stable", QueryThenBody, exactly[stableBody]()},
	{Put, "/v1/job/*/dispatch", RunStored, "job", "dispatch", QueryThenBody, exactly[dispatchBody]()},
	{Put, DispatchPayload, RunStored, "job", "dispatch", Query, nil},
	{Put, "/v1/job/*/periodic/force", RunStored, "job", "periodic_force", Query, nil},
	{Put, "/v1/job/*/evaluate", Write, "job", "evaluate", QueryThenBody, body[api.JobEvaluateRequest]()},
	{Put, "/v1/job/*/tag", Write, "job", "tag", Query, body[api.TagVersionRequest]()},
	{Delete, "/v1/job/*/tag", Write, "job", "tag", Query, nil},
	{Put, "/v1/job/*/action", Write, "allocation", "action", Query, nil}, // an older Nomad may register the body
	// Nomad refuses a write to these. They are listed so that the rest of the path is not taken for a job's ID.
	{Put, "/v1/job/*/actions", Read, "", "", Query, nil},
	{Put, "/v1/job/*/allocations", Read, "", "", Query, nil},
	{Put, "/v1/job/*/evaluations", Read, "", "", Query, nil},
	{Put, "/v1/job/*/summary", Read, "", "", Query, nil},
	{Put, "/v1/job/*/versions", Read, "", "", Query, nil},
	{Put, "/v1/job/*/deployments", Read, "", "", Query, nil},
	{Put, "/v1/job/*/deployment", Read, "", "", Query, nil},
	{Put, "/v1/job/*/services", Read, "", "", Query, nil},
	{Put, "/v1/job/*/submission", Read, "", "", Query, nil},
	registerByID,
	{Delete, "/v1/job/*", Write, "job", "stop", Query, nil},

	// Nomad carries out the routes with Any whatever the method. Sessions start with a GET.
	{Safe, "/v1/job/*/action", Stream, "allocation", "action", Query, nil},
	{Any, "/v1/client/allocation/*/exec", Stream, "allocation", "exec", Query, nil},
	{Any, "/v1/client/allocation/*/restart", Write, "allocation", "restart", Query, body[api.AllocationRestartRequest]()},
	{Any, "/v1/client/allocation/*/gc", Write, "allocation", "gc", Query, nil},
	{Put, "/v1/client/allocation/*/signal", Write, "allocation", "signal", QueryThenBody, body[api.AllocSignalRequest]()},
	{Put, "/v1/client/allocation/*/pause", Write, "allocation", "pause", Query, body[api.AllocPauseRequest]()},
	{Put, "/v1/allocation/*/stop", Write, "allocation", "stop", Query, nil},

	{Put, "/v1/deployment/promote/*", Write, "deployment", "promote", QueryThenBody, body[api.DeploymentPromoteRequest]()},
	{Put, "/v1/deployment/fail/*", Write, "deployment", "fail", Query, nil},
	{Put, "/v1/deployment/pause/*", Write, "deployment", "pause", QueryThenBody, body[api.DeploymentPauseRequest]()},
	{Put, "/v1/deployment/unblock/*", Write, "deployment", "unblock", QueryThenBody, body[api.DeploymentUnblockRequest]()},
	{
		Put, "/v1/deployment/allocation-health/*", Write, "deployment", "health", QueryThenBody,
		body[api.DeploymentAllocHealthRequest](),
	},

	{Put, "/v1/var/*", Write, "variable", "write", Query, body[api.Variable]()},
	{Delete, "/v1/var/*", Write, "variable", "delete", Query, nil},

	{Put, HostVolume, Write, "volume", "write", QueryThenBody, body[api.HostVolumeRegisterRequest]()},
	{Delete, HostVolume, Write, "volume", "delete", Query, nil},
	{Delete, "/v1/volumes/claim/*", Write, "volume", "delete", Query, nil},
	{Put, "/v1/volume/csi/*", Write, "volume", "write", QueryThenBody, body[api.CSIVolumeRegisterRequest]()},
	{Put, "/v1/volumes", Write, "volume", "write", QueryThenBody, body[api.CSIVolumeRegisterRequest]()},
	{Delete, "/v1/volume/csi/*/detach", Write, "volume", "write", Query, nil},
	{Delete, "/v1/volume/csi/*", Write, "volume", "delete", Query, nil},
	{Put, "/v1/volumes/snapshot", Write, "volume", "write", QueryThenBody, body[api.CSISnapshotCreateRequest]()},

	{Put, "/v1/namespace", Write, "namespace", "write", Query, body[api.Namespace]()},
	{Put, "/v1/namespace/*", Write, "namespace", "write", Query, body[api.Namespace]()},
	{Delete, "/v1/namespace/*", Write, "namespace", "delete", Query, nil},
	{Put, "/v1/node/pools", Write, "node_pool", "write", Query, body[api.NodePool]()},
	{Put, "/v1/node/pool/*", Write, "node_pool", "write", Query, body[api.NodePool]()},
	{Delete, "/v1/node/pool/*", Write, "node_pool", "delete", Query, nil},
	{Put, "/v1/node/*/drain", Write, "node", "drain", Query, body[api.NodeUpdateDrainRequest]()},
	{Put, "/v1/node/*/eligibility", Write, "node", "eligibility", QueryThenBody, body[api.NodeUpdateEligibilityRequest]()},
	{Put, "/v1/node/*/purge", Write, "node", "purge", Query, nil},
	{Put, "/v1/client/metadata", Write, "node", "meta", QueryThenBody, body[nodeMetaBody]()},

	// These change nothing, or are how a caller gets a token in the first place.
	{Put, "/v1/search", Read, "", "", Query, nil},
	{Put, "/v1/search/fuzzy", Read, "", "", Query, nil},
	{Put, "/v1/jobs/statuses", Read, "", "", Query, nil},
	{Put, "/v1/acl/login", Read, "", "", Query, nil},
	{Put, "/v1/acl/oidc/auth-url", Read, "", "", Query, nil},
	{Put, "/v1/acl/oidc/complete-auth", Read, "", "", Query, nil},
	{Put, "/v1/acl/token/onetime/exchange", Read, "", "", Query, nil},

	{Put, "/v1/acl/policy/*", Write, "acl_policy", "write", Query, body[api.ACLPolicy]()},
	{Delete, "/v1/acl/policy/*", Write, "acl_policy", "delete", Query, nil},
	{Put, "/v1/acl/token/onetime", Stream, "other", "write", Query, nil},
	{Put, "/v1/acl/token", Write, "acl_token", "write", Query, body[api.ACLToken]()},
	{Put, "/v1/acl/token/*", Write, "acl_token", "write", Query, body[api.ACLToken]()},
	{Delete, "/v1/acl/token/*", Write, "acl_token", "delete", Query, nil},
	{Put, "/v1/acl/role", Write, "acl_role", "write", Query, body[api.ACLRole]()},
	{Put, "/v1/acl/role/*", Write, "acl_role", "write", Query, body[api.ACLRole]()},
	{Delete, "/v1/acl/role/*", Write, "acl_role", "delete", Query, nil},
	{Put, "/v1/acl/auth-method", Write, "acl_auth_method", "write", Query, body[api.ACLAuthMethod]()},
	{Put, "/v1/acl/auth-method/*", Write, "acl_auth_method", "write", Query, body[api.ACLAuthMethod]()},
	{Delete, "/v1/acl/auth-method/*", Write, "acl_auth_method", "delete", Query, nil},
	{Put, "/v1/acl/binding-rule", Write, "acl_binding_rule", "write", Query, body[api.ACLBindingRule]()},
	{Put, "/v1/acl/binding-rule/*", Write, "acl_binding_rule", "write", Query, body[api.ACLBindingRule]()},
	{Delete, "/v1/acl/binding-rule/*", Write, "acl_binding_rule", "delete", Query, nil},

	// The bodies of these are read for their token alone.
	{Put, "/v1/acl/identity/client-introduction-token", Write, "other", "write", BodyThenQuery, body[struct{}]()},
	{Put, "/v1/client/identity/renew", Write, "other", "write", BodyThenQuery, body[struct{}]()},
	{Delete, "/v1/evaluations", Write, "other", "delete", QueryThenBody, body[struct{}]()},

	// The bodies of the rest are not read: that of a snapshot is all of the cluster's state.
	{Any, "/v1/client/gc", Stream, "other", "write", Query, nil},
	{Any, "/v1/agent/keyring/list", Read, "", "", Query, nil},
	{Any, "/v1/agent/keyring/*", Stream, "operator", "write", Query, nil},
	{Put, "/v1/agent/*", Stream, "operator", "write", Query, nil},
	{Put, "/v1/system/*", Stream, "operator", "write", Query, nil},
	{Put, "/v1/operator/*", Stream, "operator", "write", Query, nil},
	{Delete, "/v1/operator/*", Stream, "operator", "delete", Query, nil},
	{Put, "*", Stream, "other", "write", Query, nil},
	{Delete, "*", Stream, "other", "delete", Query, nil},
}

var resources, operations = namesInTable()

var (
	// Resources lists every resource of the table.
	Resources = resources
	// Operations lists every operation that a policy can see.
	Operations = operations
)

func namesInTable() (resources, operations []string) {
	operations = []string{"purge", "resume"} // a stop and a pause, with a parameter
	for _, route := range table {
		if route.Resource != "" && route.Operation != "plan" && route.Operation != "validate" {
			resources, operations = append(resources, route.Resource), append(operations, route.Operation)
		}
	}
	slices.Sort(resources)
	slices.Sort(operations)
	return slices.Compact(resources), slices.Compact(operations)
}
