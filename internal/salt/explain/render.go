package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/lazyregexp"
)

var (
	renderFailure = lazyregexp.New(`(?s)^Rendering SLS (?:'([^':]*):(.*?)' failed: |` +
		`(\S+) failed, render error: )(.*)`)
	pillarFailure = lazyregexp.New(`^(?:Rendering SLS|Specified SLS|SLS) '([^']+)'`)
	// Salt gives a place after the message: a line, or for an imported file its path and line.
	excerptHeader = lazyregexp.New(`(?m)(?:; line (\d+)\n|^(\S.*)\((\d+)\):)\n---\n`)
	cachedFile    = lazyregexp.New(`(?:^.*?/(?:minion|master)|^.*?)/files/([^/]+)/(.+)`)
	slsFrame      = lazyregexp.New(`(?m)^  File "(.*\.sls)", line (\d+)`)
	blockFrame    = lazyregexp.New(`(?m)^  File ".*", line (\d+), in block '`)
)

const (
	excerptMarker   = "    <======================"
	tracebackHeader = "Traceback (most recent call last):\n"
)

// compileError explains one entry of the list that a state run returns when it cannot start.
func compileError(text string) (Finding, bool) {
	if parts := renderFailure().FindStringSubmatch(text); parts != nil {
		return renderError(parts[1], parts[2]+parts[3], parts[4]), true
	}
	found, known := match(compileMessages, text)
	if cause, isTop := strings.CutPrefix(text, "Unable to render top file: "); isTop && !known {
		return renderError("", "top", cause), true
	}
	return found, known
}

// RendererError explains how slsutil.renderer failed on an SLS, if the SLS is to blame.
func RendererError(sls, text string) (Finding, bool) {
	_, text, isRenderError := strings.Cut(text, "\nsalt.exceptions.SaltRenderError: ")
	return renderError("", sls, text), isRenderError
}

func renderError(env, sls, text string) Finding {
	found, isJinja := jinjaError(text)
	if !isJinja {
		found = yamlError(text)
	}
	found.SLS, found.Clue.Env = sls, cmp.Or(found.Clue.Env, env)
	return found
}

// rendererCrash explains an exception in a renderer. An SLS that is written in Python has frames in the traceback.
func rendererCrash(text string) Finding {
	found := failure(Exception, cause(text), "")
	for _, frame := range slsFrame().FindAllStringSubmatch(text, -1) {
		if parts := cachedFile().FindStringSubmatch(strings.ReplaceAll(frame[1], `\`, "/")); parts != nil {
			if line, _ := strconv.Atoi(frame[2]); line > 0 {
				found.Source = &diag.Source{File: URL(parts[1], parts[2]), Line: line}
			}
		}
	}
	if found.Source == nil && strings.HasPrefix(found.Detail, "UnicodeDecodeError: ") &&
		strings.Contains(text, "input_data = ifile.read()") {
		found.Clue.Part, found.Hint = WholeFile, "save the file as UTF-8"
	}
	return found
}

// pillarError explains one of the messages that follow "Pillar failed to render".
func pillarError(text string) Finding {
	found := failure(PillarRender, text, "Salt keeps the cause in the master's log, since pillars hold secrets")
	// With pillar_safe_render_error off, the cause follows. Pillar files have no salt:// address.
	if _, cause, told := strings.Cut(text, "render error:\n"); told {
		found.Detail, found.Hint = headline(cause), ""
		if inner, isJinja := jinjaError(cause); isJinja {
			found.Variable, found.Hint = inner.Variable, inner.Hint
			if inner.Source != nil && inner.Source.File == "" {
				found.Source = inner.Source
			}
		}
	}
	if parts := pillarFailure().FindStringSubmatch(text); parts != nil {
		found.SLS = parts[1]
	}
	return found
}

var jinjaCodes = []struct{ prefix, code string }{
	{"Jinja variable ", JinjaUndefined},
	{"Jinja syntax error: ", JinjaSyntax},
	{"Jinja error: ", JinjaError},
	{"Problem running salt function in Jinja template: ", JinjaError},
}

// jinjaError explains the text of a render error, if it is Jinja's.
func jinjaError(text string) (Finding, bool) {
	i := slices.IndexFunc(jinjaCodes, func(c struct{ prefix, code string }) bool {
		return strings.HasPrefix(text, c.prefix)
	})
	if i < 0 {
		return Finding{}, false
	}
	found := failure(jinjaCodes[i].code, headline(text), "")
	found.Clue.Excerpt, found.Clue.Env = excerptOf(text)
	if excerpt := found.Clue.Excerpt; excerpt != nil {
		found.Clue.Part = Jinja
		if frames := blockFrame().FindAllStringSubmatch(text, -1); frames != nil {
			found.Clue.BlockLine, _ = strconv.Atoi(frames[len(frames)-1][1])
		}
		found.Source = &diag.Source{Line: excerpt.Number}
		if excerpt.Path != "" {
			found.Source.File = URL(found.Clue.Env, excerpt.Path)
		}
	}
	cause, isYAML := strings.CutPrefix(found.Detail, "Jinja syntax error: Encountered error loading yaml: ")
	switch {
	case isYAML:
		inner := yamlError(cause)
		found.setCode(YAMLSyntax)
		found.Detail, found.Hint = inner.Detail, inner.Hint
		if inner.Code == DuplicateID {
			found.setCode(DuplicateID)
		}
		if found.Clue.Excerpt != nil {
			found.Clue.Part, found.Clue.Line = LoadedData, inner.Clue.Line
		}
	case strings.HasPrefix(found.Detail, "Jinja syntax error: Unable to load json from ") && found.Clue.Excerpt != nil:
		found.Clue.Part = LoadedData
	case strings.Contains(text, "\njinja2.exceptions.TemplateNotFound: "):
		found.Hint = "no such template: the name is a path from the root of the saltenv"
	default:
		found.Variable, found.Hint = FailingExpression(found.Detail, found.Clue.Excerpt)
	}
	return found, true
}

// headline returns a render error without its place, excerpt and traceback.
func headline(text string) string {
	text, _, _ = strings.Cut(text, "\n"+tracebackHeader)
	if at := excerptHeader().FindStringIndex(text); at != nil {
		text = text[:at[0]]
	}
	return strings.TrimSpace(text)
}

// excerptOf returns the last excerpt. Earlier ones are of templates that this one rendered through a function.
func excerptOf(text string) (excerpt *Excerpt, env string) {
	headers := excerptHeader().FindAllStringSubmatchIndex(text, -1)
	if headers == nil {
		return nil, ""
	}
	last := headers[len(headers)-1]
	group := func(name string) string { return string(excerptHeader().ExpandString(nil, name, text, last)) }
	excerpt = &Excerpt{}
	excerpt.Number, _ = strconv.Atoi(group("${1}${3}"))
	if path := group("$2"); path != "" {
		parts := cachedFile().FindStringSubmatch(strings.ReplaceAll(path, `\`, "/"))
		if parts == nil {
			return nil, ""
		}
		env, excerpt.Path = parts[1], parts[2]
	}
	before, after, marked := strings.Cut(strings.TrimPrefix(text[last[1]:], "[...]\n"), excerptMarker)
	if !marked || excerpt.Number < 1 {
		return nil, ""
	}
	for _, end := range []string{"\n" + tracebackHeader, "\n[...]\n", "\n---"} {
		after, _, _ = strings.Cut(after, end)
	}
	excerpt.Lines = strings.Split(before+strings.TrimRight(after, "\n"), "\n")
	excerpt.Marked = strings.Count(before, "\n")
	return excerpt, env
}

// cause returns the exception that a traceback ends with, and any other text as it is.
func cause(text string) string {
	if at := strings.LastIndex(text, tracebackHeader); at >= 0 {
		rest := text[at+len(tracebackHeader):]
		for strings.HasPrefix(rest, " ") {
			_, rest, _ = strings.Cut(rest, "\n")
		}
		if strings.TrimSpace(rest) != "" {
			text = rest
		}
	}
	return strings.TrimSpace(text)
}
