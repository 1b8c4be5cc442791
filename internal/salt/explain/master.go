package explain

import (
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// RunnerPrefix marks a runner function in Salt's job cache.
const RunnerPrefix = "runner."

func runnerReturn(call lowstate.Call, ret *rewrite.Value) []Finding {
	var success *rewrite.Value
	if lowstate.Truthy(call.Option("full_return")) {
		ret, success = ret.Get("data").Get("return"), ret.Get("data").Get("success")
	}
	switch function := call.Function(); {
	case ret.Kind() == rewrite.KindString:
	case function == "jobs.list_job":
		return Job(ret)
	case function == "jobs.print_job":
		return Job(ret.Get(call.Argument(0, "jid").Text()))
	case function == "jobs.lookup_jid":
		return lookedUp(call.Argument(0, "jid").Text(), ret)
	case function == "salt.execute", function == "salt.cmd":
		if findings := innerReturn(call, ret); findings != nil {
			return findings
		}
	case strings.HasPrefix(function, "state.") && ret.Get("data") != nil:
		return orchestration(ret)
	}
	return masterFailure(call, ret, success)
}

// lookedUp explains what jobs.lookup_jid returns, which does not say what the minions ran.
func lookedUp(jid string, ret *rewrite.Value) []Finding {
	if ret.Get("outputter") != nil {
		ret = ret.Get("data")
	}
	findings := nestedStateRuns(ret)
	for i := range findings {
		findings[i].Job = jid
	}
	for _, event := range ret.Members() {
		if event.Get("jid").Text() == jid {
			findings = append(findings, storedRunner(event)...)
		}
	}
	return markStored(findings)
}

// storedRunner explains a runner's entry in the job cache. The last of its fun_args has the keyword arguments.
func storedRunner(event *rewrite.Value) []Finding {
	function, isRunner := strings.CutPrefix(event.Get("fun").Text(), RunnerPrefix)
	if !isRunner {
		return nil
	}
	args, kwargs := pyyaml.Listed(event.Get("fun_args")), rewrite.Object()
	if last := len(args) - 1; last >= 0 && args[last].Kind() == rewrite.KindObject {
		args, kwargs = args[:last], args[last]
	}
	call := lowstate.Call{Document: rewrite.Object().With("client", rewrite.String(string(lowstate.Runner))).
		With("fun", rewrite.String(function)).With("args", rewrite.List(args...)).With("kwargs", kwargs)}
	findings := runnerReturn(call, event.Get("return"))
	for i := range findings {
		if findings[i].Call.Document == nil {
			findings[i].Call = call
		}
	}
	return findings
}

// innerReturn explains what the function behind salt.cmd or salt.execute returned.
func innerReturn(call lowstate.Call, ret *rewrite.Value) (findings []Finding) {
	inner, err := call.Inner()
	if err != nil {
		return nil
	}
	if call.Function() == "salt.cmd" {
		return minionReturn(inner, "", ret, nil)
	}
	for minion, ret := range ret.Members() {
		findings = append(findings, minionReturn(inner, minion, ret, nil)...)
	}
	return findings
}

var masterError = lazyregexp.New(`^(?:\nPassed invalid arguments: |Exception occurred in (?:runner|wheel) \S+: )`)

// masterFailure explains a runner's or a wheel's failure. A runner with bad arguments claims success.
func masterFailure(call lowstate.Call, ret, success *rewrite.Value) []Finding {
	function := call.Function()
	if function == "salt.cmd" {
		function = call.Argument(0, "fun").Text()
	}
	if success.Text() != "false" && !masterError().MatchString(ret.Text()) && !namesFailure(function, ret) {
		return nil
	}
	return withRetcode([]Finding{functionFailure(function, ret, retcodeFailure)}, retcodeFailure)
}

var minionStep = lazyregexp.New(`(?s)^salt_\|-.*_\|-.*_\|-(state|function)$`)

// orchestration explains the master's own states, and then what their minions returned.
func orchestration(ret *rewrite.Value) (findings []Finding) {
	for _, states := range ret.Get("data").Members() {
		for _, found := range stateRun(states, ret.Get("retcode").Int() != 0) {
			found.Retcode = new(int(ret.Get("retcode").Int()))
			findings = append(findings, found)
		}
		for key, step := range states.Members() {
			if !minionStep().MatchString(key) {
				continue
			}
			for _, found := range nestedStateRuns(step.Get("changes").Get("ret")) {
				found.Step = new(inState(Finding{Clue: Clue{Part: ID}}, rewrite.Member{Key: key, Value: step}))
				found.Job = step.Get("__jid__").Text()
				findings = append(findings, found)
			}
		}
	}
	return findings
}

// nestedStateRuns explains the state runs among the returns of minions whose function is unknown.
func nestedStateRuns(byMinion *rewrite.Value) (findings []Finding) {
	for minion, ret := range byMinion.Members() {
		for _, found := range stateRun(ret, false) {
			found.Minion = minion
			findings = append(findings, found)
		}
	}
	return findings
}
