package explain

import (
	"regexp"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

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
	case function == "jobs.lookup_jid", function == "salt.execute":
		if ret.Get("outputter") != nil {
			ret = ret.Get("data")
		}
		return nestedStateRuns(ret)
	case strings.HasPrefix(function, "state.") && ret.Get("data") != nil:
		return orchestration(ret)
	}
	return masterFailure(call, ret, success)
}

var masterError = regexp.MustCompile(`^(?:\nPassed invalid arguments: |Exception occurred in (?:runner|wheel) \S+: )`)

// masterFailure explains a runner's or a wheel's failure. A runner with bad arguments claims success.
func masterFailure(call lowstate.Call, ret, success *rewrite.Value) []Finding {
	function := call.Function()
	if function == "salt.cmd" {
		function = call.Argument(0, "fun").Text()
	}
	if success.Text() != "false" && !masterError.MatchString(ret.Text()) && !namesFailure(function, ret) {
		return nil
	}
	return withRetcode([]Finding{functionFailure(function, ret, retcodeFailure)}, retcodeFailure)
}

// orchestration explains the master's own states, and then what their minions returned.
func orchestration(ret *rewrite.Value) (findings []Finding) {
	for _, states := range ret.Get("data").Members() {
		for _, found := range stateRun(states, ret.Get("retcode").Int() != 0) {
			found.Retcode = new(int(ret.Get("retcode").Int()))
			findings = append(findings, found)
		}
		for key, step := range states.Members() {
			if strings.HasPrefix(key, "salt"+keySeparator) && strings.HasSuffix(key, keySeparator+"state") {
				findings = append(findings, nestedStateRuns(step.Get("changes").Get("ret"))...)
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

// Job explains a stored job: the `info` of GET /jobs/JID. Minions that have not returned may be at work still.
func Job(info *rewrite.Value) (findings []Finding) {
	if text := info.Get("Error").Text(); text != "" && info.Get("Result").IsZero() {
		return withRetcode([]Finding{failure(JobUnknown, text, "check the job ID; jobs leave the cache after a day by default")}, retcodeFailure)
	}
	function := info.Get("Function")
	command, err := lowstate.Normalize(rewrite.Object().With("client", rewrite.String(string(lowstate.Local))).
		With("tgt", rewrite.String("")).With("fun", function).With("arg", rewrite.List(pyyaml.Listed(info.Get("Arguments"))...)))
	if err != nil {
		return nil
	}
	for minion, result := range info.Get("Result").Members() {
		ret := result.Get("return")
		if name, isRunner := strings.CutPrefix(function.Text(), "runner."); isRunner {
			call := lowstate.Call{Document: command.Calls[0].Document.With("fun", rewrite.String(name))}
			findings = append(findings, runnerReturn(call, ret.Get("return"))...)
		} else {
			findings = append(findings, minionReturn(command, minion, ret, result.Get("retcode"))...)
		}
	}
	return findings
}
