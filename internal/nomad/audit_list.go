package nomad

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
)

type jobStub struct {
	Namespace, ID, ParentID string
	Stop                    bool
}

// listAll returns the jobs to judge, and notes in audit the namespaces that it could not list.
//
// It asks for one namespace at a time. With namespace=*, Nomad leaves out in silence what the token
// may not list, and its paging goes round in circles among names such as "team" and "team-a".
func (c *Client) listAll(ctx context.Context, pageSize int, audit *Audit) ([]jobStub, error) {
	namespaces, err := c.namespaces(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the namespaces: %w", err)
	}
	var jobs []jobStub
	for _, namespace := range namespaces {
		listed, err := c.listJobs(ctx, namespace, pageSize)
		jobs = append(jobs, listed...)
		if err != nil {
			audit.Unread++
			missed := notJudged(fmt.Sprintf("cannot list the jobs of namespace %s: %v", namespace, err), "")
			missed.Source = &diag.Source{File: namespace}
			audit.Report.Add(missed)
		}
	}
	return jobs, context.Cause(ctx)
}

func (c *Client) namespaces(ctx context.Context) ([]string, error) {
	var listed []struct{ Name string }
	if _, err := c.page(ctx, "/v1/namespaces", url.Values{}, &listed); err != nil {
		return nil, err
	}
	var names []string
	for _, namespace := range listed {
		if c.Namespace == "" || c.Namespace == api.AllNamespacesNamespace || c.Namespace == namespace.Name {
			names = append(names, namespace.Name)
		}
	}
	switch {
	case len(listed) == 0: // there is always the default one
		return nil, needsToken("list-jobs and read-job")
	case len(names) == 0:
		return nil, fmt.Errorf("there is no namespace %q that this token may see", c.Namespace)
	}
	return names, nil
}

func (c *Client) listJobs(ctx context.Context, namespace string, pageSize int) (jobs []jobStub, _ error) {
	query := url.Values{"namespace": {namespace}, "per_page": {strconv.Itoa(pageSize)}}
	for seen := map[string]bool{}; ; {
		var page []jobStub
		next, err := c.page(ctx, jobsPath, query, &page)
		for _, job := range page {
			if !job.Stop && job.ParentID == "" {
				jobs = append(jobs, job)
			}
		}
		if err != nil || next == "" {
			return jobs, err
		}
		if seen[next] {
			return jobs, errors.New("the pages go round in circles")
		}
		seen[next] = true
		query.Set("next_token", next)
	}
}

// page reads one page of a list, and returns the token of the next.
func (c *Client) page(ctx context.Context, path string, query url.Values, into any) (next string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	if c.Region != "" {
		query.Set("region", c.Region)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, path+"?"+query.Encode(), nil)
	if err != nil {
		return "", err
	}
	if c.Token != "" {
		request.Header.Set(tokenHeader, c.Token)
	}
	response, err := c.Upstream.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return "", err
	case response.StatusCode == http.StatusForbidden:
		return "", needsToken("list-jobs and read-job")
	case response.StatusCode != http.StatusOK:
		return "", fmt.Errorf("the upstream said %d %.200q", response.StatusCode, body)
	case json.Unmarshal(body, into) != nil:
		return "", errors.New("the upstream's answer is not Nomad's usual one")
	}
	return response.Header.Get("X-Nomad-NextToken"), nil
}
