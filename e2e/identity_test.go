package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/lab"
)

type identity struct {
	Type       string   `json:"type"`
	AccessorID string   `json:"accessor_id"`
	Name       string   `json:"name"`
	Policies   []string `json:"policies"`
	Roles      []string `json:"roles"`
	IP         string   `json:"ip"`
}

func (s *stack) identityOf(t *testing.T, token string) identity {
	t.Helper()
	// Only a trusted proxy may say where a request came from.
	answer := s.register(t, s.job("web"), tokenHeader, token, "X-Forwarded-For", "192.0.2.1")
	return echoed[identity](t, answer, "register")
}

func TestIdentityWithoutACLs(t *testing.T) {
	eachNomad(t, noACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, echo("input.identity"))
		for _, token := range []string{"", "left-over-in-the-shell"} {
			equal(t, "identity", identity{Type: "acls_disabled", IP: "127.0.0.1"}, s.identityOf(t, token), cmpopts.EquateEmpty())
		}
	})
}

func TestIdentityComesFromTheCallersToken(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		// The proxy's own token must never stand in for the caller's.
		s := newStack(t, nomad, echo("input.identity"), "--upstream-token-file", tokenFile(t, nomad.Token))
		management, _, err := nomad.API.ACLTokens().Self(nil)
		must(t, err)
		client, lender := s.newToken(t, "a-direct", "submit-job"), s.newToken(t, "b-by-role", "read-job")
		member, role := s.newMember(t, client.Policies, lender.Name)

		for token, want := range map[string]identity{
			"":              {Type: "anonymous", Policies: []string{"anonymous"}},
			nomad.Token:     {Type: "management", AccessorID: management.AccessorID, Name: management.Name},
			client.SecretID: {Type: "client", AccessorID: client.AccessorID, Name: client.Name, Policies: client.Policies},
			member.SecretID: {
				Type: "client", AccessorID: member.AccessorID, Name: "member",
				Policies: []string{client.Name, lender.Name}, Roles: []string{role.Name},
			},
		} {
			want.IP = "127.0.0.1"
			equal(t, "identity", want, s.identityOf(t, token), cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare))
		}
	})
}

func TestARoleIsLookedUpOnceForAllRounds(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		var lookUps atomic.Int64
		forward := forwardTo(t, nomad)
		counting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/v1/acl/role/") {
				lookUps.Add(1)
			}
			forward.ServeHTTP(w, r)
		}))
		t.Cleanup(counting.Close)
		s := newStackVia(t, nomad, counting.URL, lab.Files{"role.rego": `package role

mutate contains {"op": "add", "path": ["Meta", "role"], "value": input.identity.roles[0]}
`})
		member, role := s.newMember(t, nil, s.newToken(t, "submitter", "submit-job").Name)
		s.register(t, s.job("web"), tokenHeader, member.SecretID).ok(t)
		equal(t, "role", role.Name, s.stored(t, "web").Meta["role"])
		equal(t, "look-ups", 1, lookUps.Load())
	})
}

// newMember returns a token with its own policies, and a new role that holds one more.
func (s *stack) newMember(t *testing.T, own []string, byRole string) (*api.ACLToken, *api.ACLRole) {
	t.Helper()
	role, _, err := s.nomad.API.ACLRoles().Create(&api.ACLRole{Name: unique("role"), Policies: []*api.ACLRolePolicyLink{{Name: byRole}}}, nil)
	must(t, err)
	member, _, err := s.nomad.API.ACLTokens().Create(&api.ACLToken{
		Name: "member", Type: "client", Policies: own, Roles: []*api.ACLTokenRoleLink{{ID: role.ID}},
	}, nil)
	must(t, err)
	return member, role
}

func TestIdentityOfAWorkload(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, echo("input.identity"))
		policy := &api.ACLPolicy{
			Name: unique("deployer"), Rules: s.aclRules(t, "submit-job", "read-job"),
			JobACL: &api.JobACL{Namespace: s.namespace, JobID: "deployer"},
		}
		_, err := nomad.API.ACLPolicies().Upsert(policy, nil)
		must(t, err)
		file := t.TempDir() + "/token"
		s.run(t, "deployer", fmt.Sprintf("printenv NOMAD_TOKEN >'%s.new'; mv '%[1]s.new' '%[1]s'; exec sleep 600", file))
		var token []byte
		lab.Eventually(t, func() (err error) {
			token, err = os.ReadFile(file)
			return err
		})

		jwt := strings.TrimSpace(string(token))
		got := s.identityOf(t, jwt)
		equal(t, "type", "workload", got.Type)
		if nomad.Version.AtLeast("1.10.2") { // older ones cannot list them
			equal(t, "policies", []string{policy.Name}, got.Policies)
		}
		unsigned := jwt[:strings.LastIndexByte(jwt, '.')+1] + strings.Repeat("A", 86)
		s.register(t, s.job("web"), tokenHeader, unsigned).wantStatus(t, http.StatusForbidden)
	})
}

func TestNomadStillDecidesWhoMayWrite(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		policies := lab.Files{"submitter.rego": `package submitter

mutate contains {"op": "add", "path": ["Meta", "submitter"], "value": input.identity.name}
`}
		s := newStack(t, nomad, policies, "--upstream-token-file", tokenFile(t, nomad.Token))
		writer, reader, revoked := s.newToken(t, "writer", "submit-job"), s.newToken(t, "reader", "read-job"), s.newToken(t, "revoked", "submit-job")
		s.send(t, "PUT", "/v1/job/web/plan", wrap(s.job("web")), tokenHeader, revoked.SecretID).ok(t)
		_, err := nomad.API.ACLTokens().Delete(revoked.AccessorID, nil)
		must(t, err)

		for name, token := range map[string]string{
			"none":      "",
			"read only": reader.SecretID,
			"revoked":   revoked.SecretID,
			"unknown":   "0b0b0b0b-0000-4000-8000-000000000000",
			"malformed": "not-a-token",
		} {
			t.Run(name, func(t *testing.T) {
				s.register(t, s.job("web"), tokenHeader, token).wantStatus(t, http.StatusForbidden)
			})
		}
		s.wantStored(t)

		s.register(t, s.job("web"), tokenHeader, writer.SecretID).ok(t)
		equal(t, "submitter", writer.Name, s.stored(t, "web").Meta["submitter"])
	})
}

func TestRejectedTokenGetsNomadsOwnRefusal(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		for _, condition := range []string{"input.current.Priority > 90", "count(input.warnings) > 0"} {
			s := newStack(t, nomad, lab.Files{"needy.rego": "package needy\n\ndeny contains \"no\" if " + condition})
			for _, token := range []string{"0b0b0b0b-0000-4000-8000-000000000000", "not-a-token"} {
				refusal := s.register(t, s.job("web"), tokenHeader, token).problem(t, http.StatusForbidden, diag.Upstream)
				equal(t, condition, api.PermissionDeniedErrorContent, refusal.Detail)
			}
		}
	})
}

func TestNomadActsForTheCallerWhoWasJudged(t *testing.T) {
	eachNomad(t, withACLs, func(t *testing.T, nomad *lab.Nomad) {
		s := newStack(t, nomad, lab.Files{"readers.rego": `package readers

deny contains "writers are locked out" if startswith(input.identity.name, "writer")
`})
		reader, writer := s.newToken(t, "reader", "read-job").SecretID, s.newToken(t, "writer", "submit-job").SecretID
		both := []string{tokenHeader, reader, "Authorization", "Bearer " + writer}
		s.register(t, s.job("both"), both...).wantStatus(t, http.StatusForbidden)

		// Proxies drop the headers that Connection names, which would leave Nomad the other token.
		s.register(t, s.job("dropped"), append(both, "Connection", tokenHeader)...)
		inBody := api.JobRegisterRequest{Job: s.job("body"), WriteRequest: api.WriteRequest{SecretID: writer}}
		s.send(t, "PUT", "/v1/jobs", inBody, tokenHeader, reader, "Connection", tokenHeader)
		s.wantStored(t)
	})
}

// tokenFile saves a token as an editor would, with a newline.
func tokenFile(t *testing.T, token string) string {
	t.Helper()
	return lab.Files{"token": token + "\n"}.Dir(t) + "/token"
}
