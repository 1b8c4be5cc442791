package explain

import (
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
)

// A message is one of Salt's sentences. Its named groups fill a finding.
type message struct {
	pattern lazyregexp.Regexp
	code    string
	part    Part
	hint    string
}

// placeholder is {sls} and the like in a message, or {} for a part that does not matter.
var placeholder = lazyregexp.New(`\{(env|sls|id|function|name|word|module|target|)\}`)

// sentence returns the pattern for the start of a message.
func sentence(pattern string) lazyregexp.Regexp {
	return lazyregexp.New(`(?s)^` + strings.ReplaceAll(placeholder().ReplaceAllString(pattern, `(?P<$1>.*?)`), `?P<>`, `?:`))
}

const (
	listHint      = "arguments are a list: start each with a dash and a space, as in `- name: value`"
	spaceHint     = "write each argument as `- name: value`, with a space after the dash and after the colon"
	itemsHint     = "put each item on its own line below, after a dash"
	requisiteHint = "a requisite is a list of `- module: ID` items"
	missingHint   = "check the module and the ID, and that the SLS which declares that state is included"
	cycleHint     = "remove one of the requisites in the cycle"
	slsHint       = "a.b means salt://a/b.sls or salt://a/b/init.sls; check the name and the saltenv"
)

// compileMessages are the errors that stop a state run before it starts.
var compileMessages = []message{
	{sentence(`State '{id}' in SLS '{sls}' is not formed as a list`), StateMalformed, NotAList, listHint},
	{sentence(`ID '{id}' in SLS '{sls}' contains a short declaration \({word}\)`), StateMalformed, Argument, "remove the colon, or indent a list of arguments below it"},
	{sentence(`ID '{id}' in SLS '{sls}' contains multiple state declarations`), StateMalformed, ExtraDeclaration, "an ID can use each module once: give the second its own ID"},
	{sentence(`ID '{id}' in SLS '{sls}' is not formed as a string`), StateMalformed, ID, "quote the ID"},
	{sentence(`ID (?P<word>include|exclude) in SLS {sls} is not a dictionary`), StateMalformed, Section, itemsHint},
	{sentence(`ID {id} in SLS {sls} is not a dictionary`), StateMalformed, ID, "indent a state, such as `pkg.installed`, below the ID"},
	{sentence(`The '?{word}'? (?:statement|argument) in state '{id}' in SLS '{sls}' needs to be formed as a list`), StateMalformed, Argument, itemsHint},
	{sentence(`No function declared in state '{id}' in SLS '{sls}'`), StateMalformed, Function, "name a function, as in `pkg.installed`"},
	{sentence(`Too many functions declared in state '{id}' in SLS '{sls}'`), StateMalformed, ExtraFunction, spaceHint},
	{sentence(`The function "{word}" in state "{id}" in SLS "{sls}" has whitespace`), StateMalformed, ExtraFunction, spaceHint},
	{sentence(`Multiple dictionaries defined in argument of state '{id}' in SLS '{sls}'`), StateMalformed, ID, listHint},
	{sentence(`Requisite declaration {} in (?:state {id} in )?SLS {sls} is not formed as a single key`), StateMalformed, NestedRequisite, requisiteHint},
	{sentence(`Invalid requisite type '{word}' in state '{id}', in SLS '{sls}'`), StateMalformed, RequisiteModule, requisiteHint},
	{sentence(`Invalid requisite in {}: {word} for {}, in SLS '{sls}'`), StateMalformed, RequisiteModule, requisiteHint},
	{sentence(`Invalid requisite in {}: {word} for {} in SLS '{sls}'`), StateMalformed, RequisiteModule, requisiteHint},
	{sentence(`Illegal requisite "{}"(?: in SLS "{sls}")?, please`), StateMalformed, NestedRequisite, requisiteHint},
	{sentence(`(?P<word>Include|Exclude) Declaration in SLS {sls} is not formed as a list`), StateMalformed, Section, itemsHint},
	{sentence(`Badly formatted include {} in SLS '{env}:{sls}'`), StateMalformed, Nowhere, ""},
	{sentence(`Extension (?:name '{}'|value) in SLS '{sls}' is not a dictionary`), StateMalformed, Nowhere, "below extend, write states as you would declare them"},
	{sentence(`SLS {sls} does not render to a dictionary`), StateMalformed, Section, "an SLS is a mapping from IDs to states"},
	{sentence(`Malformed topfile: state declarations for matcher ['"]{word}['"] in saltenv '{env}'`), StateMalformed, TopTarget, itemsHint},
	{sentence(`Unable to render top file{}No targets found`), StateMalformed, TopLevel, "a top file has saltenvs such as base, then targets, then lists of SLS names"},

	{sentence(`No Top file or master_tops data matches found|No states found for this minion`), TopNoMatch, BrokenTop, "state.show_top shows what top.sls gives this minion"},
	{sentence(`No matching sls found for '{sls}' in env '{env}'`), SLSMissing, TopEntry, slsHint},
	{sentence(`No matching salt environment for environment '{env}'`), SLSMissing, Nowhere, "check saltenv against the master's file_roots"},
	{sentence(`Specified SLS {word} in saltenv {env} is not available`), IncludeMissing, Include, slsHint},
	{sentence(`Unknown include: Specified SLS {}: {word} is not available`), IncludeMissing, Include, slsHint},
	{sentence(`Nonexistent saltenv '{}' found in include of '{word}' within SLS '{env}:{sls}'`), IncludeMissing, Include, "check the saltenv against the master's file_roots"},
	{sentence(`Attempted relative include of '{word}' within SLS '{env}:{sls}'`), IncludeMissing, Include, "each dot after the first goes up one folder"},
	{sentence(`Detected conflicting IDs.*The conflicting ID is '{id}' and is found in SLS '{}' and SLS '{env}:{sls}'`), DuplicateID, ID, "rename one of the two, or change the first through extend"},

	{sentence(`Cannot extend ID '{target}' in '{env}:{sls}'`), RequisiteMissing, Extension, missingHint},
	{sentence(`Referenced state does not exist for requisite \[{word}: \({module}: {target}\)\] in state \[{name}\] in SLS \[{sls}\]$`), RequisiteMissing, Requisite, missingHint},
	{sentence(`A recursive requisite was found, SLS "{sls}" ID "{id}" ID`), RequisiteCycle, ID, cycleHint},
	{sentence(`Recursive requisites were found: \(\{'SLS': '{sls}', 'ID': ['"]{id}['"][,}]`), RequisiteCycle, ID, cycleHint},
	{sentence(`Recursive require detected in SLS {sls} for require {} in ID {id}$`), RequisiteCycle, ID, cycleHint},

	{sentence(`Specified state '{function}' was not found`), UnknownState, Nowhere, "sys.list_state_functions lists the minion's states"},
	{sentence(`Missing parameter {} for state`), BadArguments, Nowhere, ""},
	{sentence(`The function "{}" is running as PID`), FunctionFailed, Nowhere, "another state run holds the minion: wait for it, or pass queue=True"},
}

// stateMessages are the comments of failed states.
var stateMessages = []message{
	{sentence(`State '{}' was not found in SLS '{sls}'`), UnknownState, Function, "check the spelling; a module also goes missing when the minion lacks what it needs"},
	{sentence(`Specified state '{}' was not found`), UnknownState, Function, ""},
	{sentence(`Missing parameter {} for state`), BadArguments, ID, ""},
	{sentence(`'(?P<word>[^']*)'{} (?:is an|are) invalid keyword arguments? for '`), BadArguments, ArgumentOrID, ""},
	{sentence(`The following requisites were not found:\s+{word}:\s+{module}: (?P<target>[^\n]*)`), RequisiteMissing, Requisite, missingHint},
	{sentence(`Referenced state {}: {target} does not exist`), RequisiteMissing, Nowhere, missingHint},
	{sentence(`Recursive requisite found`), RequisiteCycle, ID, cycleHint},
	{sentence(`One or more requisite failed`), RequisiteFailed, ID, ""},
}

// functionMessages are what a minion, a runner or a wheel says in place of a result.
var functionMessages = []message{
	{sentence(`'[^\s']+' is not available\.|'[^\s']+' __virtual__ returned|Module '{}' is not available`), UnknownFunction, Nowhere, "check the spelling; a module also goes missing when what it needs is not installed"},
	{sentence(`ERROR executing 'state\.\w+': '(?P<word>[^']*)'{} (?:is an|are) invalid keyword arguments? for '{function}'`), BadArguments, Argument, "the run stopped here, after the states before this one had run"},
	{sentence(`Passed invalid arguments to state\.\w+: unhashable type`), StateMalformed, Section, "an SLS is a mapping from IDs to states, not a list"},
	{sentence(`ERROR executing '|\n?Passed invalid arguments`), BadArguments, Nowhere, ""},
	{sentence(`ERROR: |Command required for '{}' not found`), Exception, Nowhere, ""},
}

// match returns the finding for the first of the messages that fits.
func match(messages []message, text string) (Finding, bool) {
	for _, m := range messages {
		groups := m.pattern().FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		group := func(name string) string {
			if i := m.pattern().SubexpIndex(name); i > 0 {
				return groups[i]
			}
			return ""
		}
		found := failure(m.code, strings.TrimSpace(text), m.hint)
		found.SLS, found.StateID = group("sls"), group("id")
		found.Clue = Clue{
			Part: m.part, Env: group("env"), Function: group("function"), Name: group("name"),
			Key: group("word"), Module: group("module"), Target: group("target"),
		}
		return found, true
	}
	return Finding{}, false
}
