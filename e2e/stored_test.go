package e2e_test

import (
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/internal/lab"
)

func TestARuleThatNamesAnOperationStopsIt(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, lab.Files{"freeze.rego": `package freeze

deny contains "it is Friday" if input.operation in {"register", "scale", "dispatch"}
`})
		s.seed(t, s.job("web"))
		s.seed(t, parameterized(s.job("encode")))
		s.send(t, "PUT", s.in("/v1/job/web/scale"), scale(2)).denied(t)
		s.send(t, "PUT", s.in("/v1/job/encode/dispatch"), `{}`).denied(t)
	})
}

func TestMutatorsAloneNeedNoLookAtTheStoredJob(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, lab.Files{"owner.rego": ownerPolicy})
		job := s.job("web")
		job.Type = new("batch")
		s.seed(t, job)
		scaler := s.newToken(t, "scaler", "scale-job")
		equal(t, "notices", nil, s.send(t, "PUT", s.in("/v1/job/web/scale"), scale(2), tokenHeader, scaler.SecretID).ok(t).Notices)
		equal(t, "count", 2, *s.stored(t, "web").TaskGroups[0].Count)
	})
}

func TestAJobThatMetARuleStillDoesOnceStored(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, lab.Files{"revert.rego": `package revert

deny contains "set auto_revert" if not input.job.Update.AutoRevert
`})
		job := s.job("web")
		s.register(t, job).denied(t)
		job.Update = &api.UpdateStrategy{AutoRevert: new(true)}
		s.register(t, job).ok(t)
		s.register(t, s.stored(t, "web").SetMeta("again", "yes")).ok(t)
		s.send(t, "PUT", s.in("/v1/job/web/revert"), `{"JobID":"web","JobVersion":0}`).ok(t)
	})
}

func TestAJobCannotClaimWhatOnlyNomadSets(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, lab.Files{"children.rego": `package children

deny contains "only children" if {
	not input.job.Dispatched
	not input.job.ParentID
}
`})
		job := s.job("web")
		job.Dispatched, job.ParentID = true, new("trusted")
		s.register(t, job).denied(t)
	})
}

func TestNoChangeIsReportedThatNomadWillUndo(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, lab.Files{"owner.rego": ownerPolicy, "clamp.rego": `package clamp

mutate contains {"op": "replace", "path": ["TaskGroups", i, "Count"], "value": 5} if input.job.TaskGroups[i].Count > 5
`})
		job := s.job("web")
		job.TaskGroups[0].Count = new(12)
		s.seed(t, job)
		report := s.send(t, "PUT", "/v1/jobs", api.JobRegisterRequest{Job: job, PreserveCounts: true}).ok(t)
		equal(t, "notices", []string{"policy.owner /Meta/owner"}, places(report.Notices))
		equal(t, "count", 12, *s.stored(t, "web").TaskGroups[0].Count)
	})
}
