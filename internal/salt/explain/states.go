package explain

import (
	"cmp"
	"slices"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// What a minion's state functions set as their retcode.
const (
	retcodeFailure     = 1
	retcodeStateFailed = 2
	retcodePillar      = 5
)

const keySeparator = "_|-"

// stateRun explains what a state function returned: the result of each state,
// or a list of errors. Unless it is known to have failed, only Salt's own sentences count as errors.
func stateRun(ret *rewrite.Value, failed bool) []Finding {
	if ret.Kind() == rewrite.KindList {
		return compileErrors(ret, failed)
	}
	var states []rewrite.Member
	for key, result := range ret.Members() {
		if strings.Count(key, keySeparator) >= 3 &&
			(result.Get("result").Text() == "false" || result.Get("warnings") != nil) {
			states = append(states, rewrite.Member{Key: key, Value: result})
		}
	}
	slices.SortStableFunc(states, func(a, b rewrite.Member) int {
		return cmp.Compare(a.Value.Get("__run_num__").Int(), b.Value.Get("__run_num__").Int())
	})
	var findings []Finding
	retcode := 0
	for _, state := range states {
		if state.Value.Get("result").Text() == "false" {
			retcode = retcodeStateFailed
			findings = append(findings, failedState(state))
		}
		for _, warning := range pyyaml.Listed(state.Value.Get("warnings")) {
			findings = append(findings, inState(stateWarning(joined(warning)), state))
		}
	}
	return withRetcode(findings, retcode)
}

func compileErrors(list *rewrite.Value, failed bool) (findings []Finding) {
	inPillar := false
	for i, item := range list.Items() {
		text := item.Text()
		if strings.HasPrefix(text, "Pillar failed to render") {
			inPillar = true
			if i+1 < list.Len() {
				continue
			}
		}
		switch found, known := compileError(text); {
		case inPillar:
			findings = append(findings, withRetcode([]Finding{pillarError(text)}, retcodePillar)...)
		case known:
			findings = append(findings, found)
		case failed && text != "":
			findings = append(findings, failure(StateMalformed, cause(text), ""))
		}
	}
	return withRetcode(findings, retcodeFailure)
}

var templateFailure = lazyregexp.New(`(?m)(?:^|^salt\.exceptions\.SaltRenderError: |` +
	`Unable to manage file: )(Jinja |Problem running salt function)`)

// noStates is the key of the one result that stands in for a highstate which had nothing to run.
const noStates = "no_|-states_|-states_|-None"

func failedState(state rewrite.Member) Finding {
	comment := joined(state.Value.Get("comment"))
	if state.Key != noStates {
		return inState(stateFailure(comment), state)
	}
	if found, known := compileError(comment); known {
		return found
	}
	return failure(StateFailed, cmp.Or(comment, "the highstate failed, with no comment"), "")
}

func stateFailure(comment string) Finding {
	if at := templateFailure().FindStringSubmatchIndex(comment); at != nil {
		// A command's output may quote the same words, but not with an excerpt.
		if found, _ := jinjaError(comment[at[2]:]); found.Clue.Excerpt != nil {
			if found.Clue.Part == Jinja {
				found.Clue.Part = Template
			}
			return found
		}
	}
	found, known := match(stateMessages, comment)
	switch {
	case known:
		return found
	case strings.HasPrefix(comment, "An exception occurred in this state: "):
		found = failure(Exception, cause(comment), "")
	case strings.HasPrefix(comment, "Unable to manage file: "+tracebackHeader):
		found = failure(StateFailed, cause(comment), "")
	default:
		found = failure(StateFailed, cmp.Or(strings.TrimSpace(comment), "the state failed, with no comment"), "")
	}
	found.Clue.Part = ID
	return found
}

var (
	quotedArgument = lazyregexp.New(`'(\w+)'`)
	// Salt has no mark for a deprecation, and these are the phrases that its states use for one.
	deprecation = lazyregexp.New(`(?is)deprecat|will be removed|(?:no longer|not) supported.*\buse\b|` +
		`has been (?:renamed|replaced|removed)|will be ignored.*\binstead\b`)
)

// Warning returns the finding for one of a state's warnings.
func Warning(text string, isDeprecation bool) Finding {
	found := failure(StateWarning, text, "")
	found.Severity, found.Deprecation = diag.Warning, isDeprecation
	if isDeprecation {
		found.Kind = diag.KindDeprecated
	}
	return found
}

func stateWarning(text string) Finding {
	found := Warning(text, deprecation().MatchString(text))
	found.Clue.Part = ID
	if parts := quotedArgument().FindStringSubmatch(text); parts != nil {
		found.Clue.Part, found.Clue.Key = ArgumentOrID, parts[1]
	}
	return found
}

// inState says which state a finding is about. Results of states that never started have only their key.
func inState(found Finding, state rewrite.Member) Finding {
	parts := strings.Split(state.Key, keySeparator)
	found.SLS = cmp.Or(state.Value.Get("__sls__").Text(), found.SLS)
	found.StateID = cmp.Or(state.Value.Get("__id__").Text(), parts[1])
	found.Clue.Function, found.Clue.Name = parts[0]+"."+parts[len(parts)-1], parts[len(parts)-2]
	return found
}

// joined returns a comment as text. Some states give a list of lines.
func joined(comment *rewrite.Value) string {
	var lines []string
	for _, line := range pyyaml.Listed(comment) {
		if line.Kind() >= rewrite.KindList {
			lines = append(lines, line.String())
		} else {
			lines = append(lines, line.Text())
		}
	}
	return strings.Join(lines, "\n")
}

// withRetcode sets the retcode of the findings that have none.
func withRetcode(findings []Finding, retcode int) []Finding {
	for i := range findings {
		if findings[i].Retcode == nil {
			findings[i].Retcode = &retcode
		}
	}
	return findings
}
