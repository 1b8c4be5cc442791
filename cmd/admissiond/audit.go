package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/admissiond/admissiond/internal/nomad"
)

type auditCommand struct {
	Namespace   string   `placeholder:"NAME" help:"Only this namespace, instead of all."`
	Upstream    []string `group:"Upstream" default:"http://127.0.0.1:4646" placeholder:"URL" help:"Nomad (${default}). Nothing is stored."`
	Concurrency int      `group:"Upstream" default:"8" help:"Jobs to read at once."`
	PageSize    int      `group:"Upstream" default:"500" help:"Jobs to list at once."`
	clientFlags
}

func (c *auditCommand) Validate() error {
	if c.Concurrency <= 0 || c.PageSize <= 0 || len(c.Upstream) == 0 {
		return errors.New("audit needs an --upstream, and --concurrency and --page-size above zero")
	}
	return nil
}

func (c *auditCommand) Run(ctx context.Context) error {
	client, err := c.client(ctx, c.Upstream, c.Namespace)
	if err != nil {
		return err
	}
	line := &progressLine{visible: isTerminal(os.Stderr)}
	audit, err := client.Audit(ctx, nomad.AuditOptions{PageSize: c.PageSize, Concurrency: c.Concurrency, Progress: line.advance})
	line.show("")
	if err != nil {
		return err
	}

	summary := fmt.Sprintf("%s judged: %d would be refused, %d changed", counted(audit.Judged, "job"), audit.Refused, audit.Changed)
	if audit.Spared > 0 {
		summary += fmt.Sprintf(", %d spared by a mode or an exemption", audit.Spared)
	}
	if err := c.finish(audit.Report, summary); err != nil || audit.Unread == 0 {
		return err
	}
	return fmt.Errorf("the audit is incomplete: the report names what could not be read (%d)", audit.Unread)
}

// A progressLine counts on one line of a terminal.
type progressLine struct {
	visible bool

	mu    sync.Mutex
	done  int
	drawn time.Time
}

func (p *progressLine) advance(total int) {
	const pause = 100 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done++; time.Since(p.drawn) >= pause {
		p.drawn = time.Now()
		p.show(fmt.Sprintf("judging: %d of %s", p.done, counted(total, "job")))
	}
}

func (p *progressLine) show(text string) {
	if p.visible {
		fmt.Fprint(os.Stderr, "\r\x1b[K"+text)
	}
}
