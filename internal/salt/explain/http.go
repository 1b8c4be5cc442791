package explain

import (
	"cmp"
	"html"
	"net/http"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/rewrite"
)

var pageReason = lazyregexp.New(`(?s)<p>(.*?)</p>(?:\s*<pre id="traceback">(.*?)</pre>)?`)

// PageText returns what one of CherryPy's error pages says, and any other body as it is.
func PageText(body string) string {
	if parts := pageReason().FindStringSubmatch(body); parts != nil {
		body = html.UnescapeString(parts[1] + "\n" + parts[2])
	}
	return strings.TrimSpace(body)
}

// Refusal explains a reply with a status from 400, given its text.
func Refusal(status int, text string) Finding {
	detail := cmp.Or(cause(text), http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized && strings.HasPrefix(text, "Authorization"):
		return failure(Auth, detail, "external_auth does not grant this user that function on that target")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return failure(Auth, detail,
			"/run takes credentials in each command, and other routes the X-Auth-Token from /login")
	case status == http.StatusNotAcceptable:
		return failure(BadRequest, detail,
			"Salt answers in application/json or application/x-yaml, and refuses only after running the commands")
	case status < http.StatusInternalServerError:
		return failure(BadRequest, detail, "")
	case status == http.StatusInternalServerError:
		return failure(Exception, detail, "salt-api logs the cause at debug level")
	}
	return failure(Unavailable, detail, "")
}

// Crash explains salt-api's bare 500, for which unknown runners and nodegroups are the usual causes.
// runners returns an object whose keys are the master's runner functions, or nil if they cannot be learned.
func Crash(commands []lowstate.Command, text string, runners func(command int) *rewrite.Value) Finding {
	found := Refusal(http.StatusInternalServerError, text)
	for i, command := range commands {
		call := command.Calls[0]
		if client := call.Client(); client == lowstate.Runner || client == lowstate.RunnerAsync {
			known := runners(i)
			if known.Kind() != rewrite.KindObject {
				found.Hint = "check that the runner exists; " + found.Hint
				break
			}
			if known.Get(call.Function()) == nil {
				found = unknownFunction(call.Function())
				found.Command, found.Retcode = &i, new(retcodeFailure)
				break
			}
		} else if call.Document.Get("tgt_type").Text() == "nodegroup" {
			found.setCode(BadRequest)
			found.Hint = "check that the master's configuration has that nodegroup"
			break
		}
	}
	return found
}
