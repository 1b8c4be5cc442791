package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/rewrite"
)

// minionReturn explains what one minion returned for a command. retcode is nil if Salt did not give it.
func minionReturn(command lowstate.Command, minion string, ret, retcode *rewrite.Value) (findings []Finding) {
	for i, call := range command.Calls {
		ret, retcode := ret, retcode
		isSame := func(later lowstate.Call) bool { return later.Function() == call.Function() }
		if ret.Kind() != rewrite.KindList && slices.ContainsFunc(command.Calls[i+1:], isSame) {
			continue // Salt keeps only the last result of each function
		}
		if command.Compound && ret.Kind() >= rewrite.KindList {
			ret, retcode = share(ret, i, call), share(retcode, i, call)
		}
		for _, found := range functionReturn(call.Function(), ret, retcode, command.Compound) {
			found.Minion, found.Call = minion, call
			findings = append(findings, found)
		}
	}
	return findings
}

// Result explains what one minion returned for a call that is not compound.
func Result(call lowstate.Call, minion string, ret *rewrite.Value, retcode int64) []Finding {
	return minionReturn(lowstate.Command{Calls: []lowstate.Call{call}}, minion, ret, rewrite.Int(retcode))
}

// share returns one call's part of a compound result, which is a list under multifunc_ordered.
func share(whole *rewrite.Value, i int, call lowstate.Call) *rewrite.Value {
	if whole.Kind() == rewrite.KindList {
		return whole.Item(i)
	}
	return whole.Get(call.Function())
}

// yesOrNoFunction matches the functions that answer a question, such as service.status. They may set a retcode when
// the answer is no, which is not a failure.
var yesOrNoFunction = lazyregexp.New(`\.(is_|has_)|(exists|status|available|missing|enabled|disabled)$`)

func functionReturn(function string, ret, retcode *rewrite.Value, compound bool) (findings []Finding) {
	if retcode == nil {
		retcode = exitStatus(function, ret)
	}
	known := retcode.Kind() == rewrite.KindNumber
	failed := retcode.Int() != 0
	if runsStates(function) {
		findings = stateRun(ret, failed)
	} else if function == "pillar.items" || function == "pillar.data" {
		for _, text := range ret.Get("_errors").Items() {
			findings = append(findings, withRetcode([]Finding{pillarError(text.Text())}, 0)...)
		}
	}
	switch text := ret.Text(); {
	case len(findings) > 0:
	case runsStates(function) && ret.Kind() == rewrite.KindObject && ret.Len() == 0:
		// Salt fails a run that has no states.
	case ret.Kind() == rewrite.KindBool && yesOrNoFunction().MatchString(function): // no is an answer
	case function == "file.grep" && ret.Get("retcode").Int() == 1: // and so is grep's for no match
	case failed:
		findings = []Finding{functionFailure(function, ret, retcode.Int())}
	case !known && (namesFailure(function, ret) || compound && strings.HasPrefix(text, tracebackHeader)):
		findings = withRetcode([]Finding{functionFailure(function, ret, retcodeFailure)}, retcodeFailure)
	}
	if known {
		for i := range findings {
			findings[i].Retcode = new(int(retcode.Int()))
		}
	}
	return findings
}

// exitStatus returns the status of a shell command whose function has it in its result, or nil. Batches give no other.
func exitStatus(function string, ret *rewrite.Value) *rewrite.Value {
	switch {
	case function == "cmd.retcode", function == "cmd.script_retcode":
		return ret
	case strings.HasPrefix(function, "cmd."):
		return ret.Get("retcode")
	}
	return nil
}

// runsStates reports whether a function returns the results of states, or their compile errors.
func runsStates(function string) bool {
	return strings.HasPrefix(function, "state.") && function != "state.running"
}

// namesFailure reports whether a return is a failure on its face: no healthy function says this of itself.
func namesFailure(function string, ret *rewrite.Value) bool {
	text := ret.Text() + ret.Get(function).Text()
	for _, start := range []string{
		"'" + function + "' is not available.", "'" + function + "' __virtual__",
		"Passed invalid arguments to " + function + ":",
		"ERROR executing '" + function + "':", "The minion function caused an exception: " + tracebackHeader,
	} {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return strings.HasPrefix(function, "state.") && strings.HasPrefix(text, "ERROR: ")
}

var (
	raised = lazyregexp.New(`^(?:The minion function caused an exception: |` +
		`Exception occurred in (?:runner|wheel) \S+: |Traceback \(most)`)
	// A compound call and a wheel let these escape, where a plain call has a sentence for each.
	raisedForName = lazyregexp.New(`(?s)direct_call\.py[^\n]*\n(?:    [^\n]*\n)*TypeError: ` +
		`'str' object is not callable|Error: '\S+' is not available\.`)
	raisedForArguments = lazyregexp.New(`^(?:TypeError: \w+\(\) (?:missing|takes|got) |` +
		`salt\.exceptions\.SaltInvocationError: )`)
	// Salt 3008 fails alike on a wheel that it lacks and on one whose arguments do not fit.
	raisedBeforeWheel = lazyregexp.New(`(?s)^Exception occurred in wheel .*variable 'proc_fn'`)
	builtInWheel      = lazyregexp.New(`^(?:key\.(?:(?:accept|delete|reject)(?:_dict)?|list(?:_all)?|` +
		`(?:name|glob)_match|print|finger(?:_master)?|gen(?:_accept|_keys|_signature)?|master_key_str)|` +
		`(?:file|pillar)_roots\.(?:find|list_env|list_roots|read|write)|` +
		`config\.(?:values|apply|update_config)|error\.error|minions\.connected)$`)
	usage = lazyregexp.New(`(?s)^(Passed invalid arguments[^\n]*).*`)
)

// functionFailure explains the return of a function that is known to have failed.
func functionFailure(function string, ret *rewrite.Value, retcode int64) Finding {
	text := ret.Text()
	if own := ret.Get(function).Text(); strings.HasSuffix(own, "is not available.") {
		text = own // the rest is the help of functions whose names start alike
	}
	if found, known := match(functionMessages, text); known {
		found.Detail = usage().ReplaceAllString(found.Detail, "$1")
		return found
	}
	switch detail := cause(text); {
	case !raised().MatchString(text):
		return failure(FunctionFailed, fmt.Sprintf("%s failed with retcode %d", function, retcode),
			"its output is under return")
	case raisedBeforeWheel().MatchString(text) && builtInWheel().MatchString(function):
		return failure(BadArguments, function+" lacks an argument, or does not take one",
			"give a wheel's arguments as top-level keys, or as both arg and kwarg")
	case raisedBeforeWheel().MatchString(text), raisedForName().MatchString(text):
		return unknownFunction(function)
	case raisedForArguments().MatchString(detail):
		return failure(BadArguments, detail, "")
	default:
		return failure(Exception, detail, "")
	}
}

func unknownFunction(function string) Finding {
	return failure(UnknownFunction, fmt.Sprintf("'%s' is not available.", function), "check the spelling")
}
