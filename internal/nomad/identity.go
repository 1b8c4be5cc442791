package nomad

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/proxy"
)

// identity is input.identity.
type identity struct {
	Type       string   `json:"type"`
	AccessorID string   `json:"accessor_id,omitempty"`
	Name       string   `json:"name,omitempty"`
	Policies   []string `json:"policies"`
	Roles      []string `json:"roles"`
	IP         string   `json:"ip,omitempty"`
}

// The types of identity that are not types of ACL token.
const (
	aclsDisabled = "acls_disabled"
	anonymous    = "anonymous"
	workload     = "workload"
)

var identityTypes = []string{"client", "management", workload, anonymous, aclsDisabled}

// tokenInfo is what Nomad says about a token. It has no field for the secret, so that cannot leak.
type tokenInfo struct {
	AccessorID, Name, Type   string
	Policies                 []string
	Roles                    []*api.ACLTokenRoleLink
	Global                   bool
	CreateTime               time.Time
	ExpirationTime           *time.Time `json:",omitempty"`
	CreateIndex, ModifyIndex uint64
}

type nacpContext struct {
	ClientIP     string     `json:"clientIP"`
	AccessorID   string     `json:"accessorID"`
	ResolveToken bool       `json:"resolveToken"`
	TokenInfo    *tokenInfo `json:"tokenInfo,omitempty"`
}

func (c *caller) nacpContext(ctx context.Context, resolveToken bool) (nacpContext, error) {
	found := nacpContext{ClientIP: c.ip, ResolveToken: resolveToken}
	if !resolveToken || (c.token == "" && c.orchestrator.Upstream != nil) {
		return found, nil
	}
	token, err := c.resolve(ctx)
	if err == nil && token.AccessorID != "" {
		found.AccessorID, found.TokenInfo = token.AccessorID, token
	}
	return found, err
}

func (c *caller) identity(ctx context.Context) (*identity, error) {
	if c.who != nil {
		return c.who, nil
	}
	token, err := c.resolve(ctx)
	if err != nil {
		return nil, err
	}
	who := &identity{
		Type: token.Type, AccessorID: token.AccessorID, Name: token.Name, IP: c.ip,
		Policies: append([]string{}, token.Policies...), Roles: []string{},
	}
	for _, link := range token.Roles {
		var role api.ACLRole
		if err := c.get(ctx, "/v1/acl/role/"+url.PathEscape(link.ID), &role); err != nil {
			return nil, err
		}
		who.Roles = append(who.Roles, link.Name)
		for _, held := range role.Policies {
			who.Policies = append(who.Policies, held.Name)
		}
	}
	slices.Sort(who.Policies)
	who.Policies = slices.Compact(who.Policies)
	c.who = who
	return who, nil
}

// resolve asks Nomad about the caller's token. How it answers for callers
// without an ordinary one changed in 1.10.1; both ways are read here.
func (c *caller) resolve(ctx context.Context) (*tokenInfo, error) {
	if c.self != nil {
		return c.self, nil
	}
	reply, err := c.ask(ctx, c.token, "/v1/acl/token/self", nil)
	if err != nil {
		return nil, err
	}
	var token tokenInfo
	if reply.Status == http.StatusOK && json.Unmarshal(reply.Body, &token) != nil {
		return nil, unreadable("the caller's identity")
	}
	says := func(phrase string) bool {
		return reply.Status != http.StatusOK && strings.Contains(string(reply.Body), phrase)
	}
	switch {
	case token.AccessorID == "acls-disabled", says("ACL support disabled"):
		token = tokenInfo{Type: aclsDisabled}
	case token.AccessorID == anonymous, c.token == "" && says("missing secret id"):
		token = tokenInfo{Type: anonymous, Policies: []string{anonymous}}
	case reply.Status == http.StatusOK:
	case isJWT(c.token) && reply.Status == http.StatusNotFound: // a bad signature gives 500
		token, err = c.workloadInfo(ctx)
	case isJWT(c.token) && says("UUID must be 36 characters"):
		token, err = c.oldWorkloadInfo(ctx)
	case reply.Status == http.StatusForbidden, reply.Status == http.StatusNotFound,
		reply.Status == http.StatusInternalServerError && c.token != "" && !isUUID(c.token):
		return nil, upstreamProblem(&proxy.Reply{Status: http.StatusForbidden, Body: []byte(api.PermissionDeniedErrorContent)})
	default:
		return nil, lookUpFailed("the caller's identity", reply)
	}
	if err != nil {
		return nil, err
	}
	c.self = &token
	return c.self, nil
}

func isJWT(token string) bool { return strings.Count(token, ".") == 2 }

func isUUID(token string) bool { return uuid.Validate(token) == nil }

func (c *caller) workloadInfo(ctx context.Context) (tokenInfo, error) {
	var policies []api.ACLPolicyListStub
	if err := c.get(ctx, "/v1/acl/policy/self", &policies); err != nil {
		return tokenInfo{}, err
	}
	info, err := claimedBy(c.token)
	for _, held := range policies {
		info.Policies = append(info.Policies, held.Name)
	}
	return info, err
}

// oldWorkloadInfo is for a Nomad that cannot list a workload's policies.
// Asking for them still shows a bad signature, as a 403.
func (c *caller) oldWorkloadInfo(ctx context.Context) (tokenInfo, error) {
	reply, err := c.ask(ctx, c.token, "/v1/acl/policies", nil)
	if err != nil {
		return tokenInfo{}, err
	}
	if reply.Status == http.StatusForbidden {
		return tokenInfo{}, upstreamProblem(reply)
	}
	return claimedBy(c.token)
}

// claimedBy names a task by the claims of its token, which Nomad has just verified.
func claimedBy(token string) (tokenInfo, error) {
	var claims struct {
		Namespace string `json:"nomad_namespace"`
		Job       string `json:"nomad_job_id"`
		Task      string `json:"nomad_task"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return tokenInfo{}, unreadable("the caller's identity")
	}
	return tokenInfo{Type: workload, Name: claims.Namespace + "/" + claims.Job + "/" + claims.Task}, nil
}

func (c *caller) get(ctx context.Context, path string, into any) error {
	reply, err := c.ask(ctx, c.token, path, nil)
	if err == nil && (reply.Status != http.StatusOK || json.Unmarshal(reply.Body, into) != nil) {
		return lookUpFailed("the caller's ACL policies", reply)
	}
	return err
}
