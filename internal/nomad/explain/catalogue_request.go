package explain

// requestMessages are failures that concern the request, and seldom a field of a job.
func requestMessages() []*section {
	return []*section{
		{name: "acl", messages: []message{
			{name: "permission_denied", says: "Permission denied", hint: "set NOMAD_TOKEN to a token whose policies allow this in the namespace"},
			{name: "token_unknown", says: "ACL token not found", hint: "NOMAD_TOKEN takes the token's secret ID, not its accessor ID"},
			{name: "token_expired", says: "ACL token expired", hint: "log in again, or ask for a new token"},
			{name: "token_invalid", says: "ACL token is invalid", also: []string{"acl token lookup failed"}},
			{name: "disabled", says: "ACL support disabled"},
		}},
		{name: "check_index", messages: []message{
			{name: "job_exists", says: "Enforcing job modify index 0: job already", hint: "index 0 is for a new job: plan again to get the current one"},
			{name: "conflict", says: "Enforcing job modify index …: job exists with", hint: "the job has changed since the plan: plan again"},
			{name: "job_missing", says: "Enforcing job modify index …: job does not", hint: "use index 0 for a new job"},
		}},
		{name: "dispatch", messages: []message{
			{name: "not_parameterized", says: "Specified job … is not a parameterized", hint: "only a job with a parameterized block can be dispatched"},
			{name: "job_stopped", says: "Specified job … is stopped", hint: "start the job first"},
			{name: "payload_required", says: "Payload is not provided"},
			{name: "payload_forbidden", says: "Payload provided but forbidden"},
			{name: "payload_size", says: "Payload exceeds maximum", hint: "store the data elsewhere and pass its address"},
			{name: "meta_duplicate", says: "Duplicate key … in passed metadata"},
			{name: "meta_unpermitted", says: "Dispatch request included unpermitted", hint: "the job must list each key in meta_required or meta_optional"},
			{name: "meta_missing", says: "Dispatch did not provide required", hint: "pass each as -meta KEY=VALUE"},
			{name: "priority_range", says: "dispatch job priority must be", also: []string{"priority must be between"}},
		}},
		{name: "scale", messages: []message{
			{name: "group_missing", says: "missing task group name for scaling", hint: "set Target.Group"},
			{name: "group_unknown", says: "task group … specified for scaling does not"},
			{name: "count_negative", says: "scaling action count can't be"},
			{name: "count_with_error", says: "scaling action should not contain count"},
			{name: "count_too_large", says: "new scaling count is too large"},
			{name: "below_minimum", says: "group count was less than…: {Count} < {Scaling/Min}", among: groups, field: "Count", hint: "lower min in the group's scaling block first"},
			{name: "above_maximum", says: "group count was greater than…: {Count} > {Scaling/Max}", among: groups, field: "Count", hint: "raise max in the group's scaling block first"},
			{name: "deployment_active", says: "job scaling blocked due to", hint: "wait for the deployment to end, or promote or fail it"},
			{name: "system_job", says: `jobs of type "system" can only be scaled`, also: []string{`cannot scale jobs of type "system"`}},
		}},
		{name: "revert", messages: []message{
			{name: "version_current", says: "can't revert to current"},
			{name: "version_unknown", says: "job … at version … not found", hint: "nomad job history lists the versions that are kept"},
			{name: "version_conflict", says: "Current job has version", hint: "the job has changed since you read it"},
		}},
		{name: "periodic", messages: []message{
			{name: "force_not_periodic", says: "can't force launch non-periodic"},
			{name: "force_untracked", says: "force launch for job … failed", also: []string{"can't force run non-tracked"}, hint: "the job must be running, with its periodic block enabled"},
		}},
		{name: "request", messages: []message{
			{name: "body_empty", says: "Request body is empty", also: []string{"EOF"}},
			{name: "json_syntax", says: "invalid character '", also: []string{"unexpected EOF", "unexpected end of JSON"}},
			{name: "json_type", says: "json: cannot unmarshal", also: []string{"illegal base64 data"}, hint: "in JSON, durations are whole nanoseconds and meta values are strings"},
			{name: "job_missing", says: "Job must be specified", also: []string{"Job required for", "missing job for registration"}, hint: `wrap the job as {"Job": {...}}`},
			{name: "hcl_missing", says: "Job spec is empty", hint: "put the job's text in JobHCL"},
			{name: "id_missing", says: "missing job ID", also: []string{"Job ID must be specified", "JobID must be specified", "JobID required", "missing parameterized job ID"}},
			{name: "id_mismatch", says: "Job ID does not match", also: []string{"JobID not same as", "job ID in payload did not"}, field: "ID", hint: "the ID in the body must be the one in the URL"},
			{name: "namespace_mismatch", says: "mismatched request namespace", also: []string{"namespace in payload did not"}},
			{name: "eval_priority_range", says: "Eval priority must be"},
			{name: "not_evaluable", says: "can't evaluate p", hint: "dispatch the job, or force a periodic launch"},
			{name: "parameter_invalid", says: "Failed to parse value of", also: []string{"Unable to parse job submission version", "Invalid wait time", "Invalid index"}},
			{name: "filter_invalid", says: "failed to create result paginator", also: []string{"failed to read result page", "Filter expression cannot"}},
			{name: "method_not_allowed", says: "Invalid method"},
		}},
		{name: "not_found", messages: []message{
			{name: "source", says: "job source not found"},
			{name: "version", says: "job versions not found", also: []string{"version … not found", `job "…" version … not found`, `tag "…" not found`}},
			{name: "job", says: "job not found", also: []string{`job "…" not found`, "parameterized job not found", "Unknown job"}, hint: "check the job's ID and namespace"},
			{name: "allocation", says: "alloc not found", also: []string{"Unknown allocation"}},
			{name: "deployment", says: "deployment not found", also: []string{"Unknown deployment"}},
			{name: "evaluation", says: "eval not found", also: []string{"Unknown evaluation"}},
			{name: "node", says: "node not found", also: []string{"Unknown node"}},
			{name: "namespace", says: "Namespace not found"},
			{name: "variable", says: "variable not found"},
		}},
		{name: "cluster", messages: []message{
			{name: "no_leader", says: "No cluster leader", also: []string{"Not ready to serve consistent", "no servers"}, hint: "try again; if it lasts, check the servers' quorum"},
			{name: "registration_disabled", says: "Job registration, dispatch, and scale are disabled", hint: "an operator has set reject-job-registration; a management token still may"},
			{name: "too_many_connections", says: "Your IP is issuing too many concurrent", hint: "raise http_max_conns_per_client on the agent, since all callers share the proxy's address"},
		}},
	}
}
