package lowstate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// A Command is one object of a request.
type Command struct {
	// Calls has one call, or one for each function of a compound command.
	Calls    []Call
	Compound bool
	// Credentials are the command's own, as an object. They are in no call.
	Credentials *rewrite.Value
}

// A Call is one function with its arguments and its target.
type Call struct {
	// Document is the normal form: client, tgt, tgt_type, fun, args, kwargs and options.
	Document *rewrite.Value
	// original is the document before its keys all became text, or nil if they all were.
	original *rewrite.Value
}

// A Client is one of salt-api's ways to run a function.
type Client string

// The clients.
const (
	Local       Client = "local"
	LocalAsync  Client = "local_async"
	LocalBatch  Client = "local_batch"
	LocalSubset Client = "local_subset"
	SSH         Client = "ssh"
	Runner      Client = "runner"
	RunnerAsync Client = "runner_async"
	Wheel       Client = "wheel"
	WheelAsync  Client = "wheel_async"
)

var clients = []Client{Local, LocalAsync, LocalBatch, LocalSubset, SSH, Runner, RunnerAsync, Wheel, WheelAsync}

func (c Client) isLocal() bool  { return strings.HasPrefix(string(c), "local") }
func (c Client) isRunner() bool { return c == Runner || c == RunnerAsync }
func (c Client) isWheel() bool  { return c == Wheel || c == WheelAsync }

// Client returns the command's client, which all its calls share.
func (c Command) Client() Client { return c.Calls[0].Client() }

// Client returns the call's client.
func (c Call) Client() Client { return Client(c.Document.Get("client").Text()) }

// Function returns the name of the function.
func (c Call) Function() string { return c.Document.Get("fun").Text() }

// Option returns a key of the command that is neither an argument nor a part of the target.
func (c Call) Option(name string) *rewrite.Value { return c.Document.Get("options").Get(name) }

// Keyword returns a keyword argument.
func (c Call) Keyword(name string) *rewrite.Value { return c.Document.Get("kwargs").Get(name) }

// Argument returns a parameter of the function, whether it was given by position or by name.
func (c Call) Argument(position int, name string) *rewrite.Value {
	if value := c.Document.Get("args").Item(position); value != nil {
		return value
	}
	return c.Keyword(name)
}

// Normalize reads one command as its client would.
func Normalize(written *rewrite.Value) (Command, error) {
	if written.Kind() != rewrite.KindObject {
		return Command{}, fmt.Errorf("expected an object, got %s", written.Kind())
	}
	client := Client(written.Get("client").Text())
	if !slices.Contains(clients, client) {
		return Command{}, fmt.Errorf("client must be one of %v", clients)
	}
	keys := sortKeys(client, written)
	head, err := target(client, written)
	if err != nil {
		return Command{}, err
	}

	functions := written.Get("fun")
	command := Command{Compound: functions.Kind() == rewrite.KindList && client.isLocal(), Credentials: keys.credentials}
	if holdsBareKey(command.Credentials) {
		return Command{}, errors.New("credentials must be text")
	}
	invocations := []invocation{{functions, written.Get("arg"), written.Get("kwarg")}}
	if command.Compound {
		if invocations, err = splitCompound(functions, written.Get("arg")); err != nil {
			return Command{}, err
		}
	}
	for _, invocation := range invocations {
		if invocation.fun.Kind() != rewrite.KindString || invocation.fun.IsZero() {
			return Command{}, errors.New("fun must name a function, such as test.ping")
		}
		args, kwargs, err := invocation.arguments(client, keys)
		if err != nil {
			return Command{}, err
		}
		call := Call{Document: head.With("fun", invocation.fun).With("args", args).With("kwargs", kwargs).With("options", keys.options)}
		if call.nameTest(); holdsBareKey(call.Document) {
			call.original = call.Document
			if call.Document, err = quoteKeys(call.original); err != nil {
				return Command{}, err
			}
		}
		command.Calls = append(command.Calls, call)
	}
	return command, nil
}

// LocalCommand reads a call that Salt makes, or has stored, as a command for minions. kwarg may be nil.
func LocalCommand(function, arg, kwarg *rewrite.Value) (Command, error) {
	return Normalize(rewrite.Object().With("client", rewrite.String(string(Local))).With("tgt", rewrite.String("")).
		With("fun", function).With("arg", rewrite.List(pyyaml.Listed(arg)...)).With("kwarg", kwarg))
}

// Inner returns the command that the runner salt.cmd or salt.execute runs.
func (c Call) Inner() (Command, error) {
	if c.Function() == "salt.execute" {
		const kwargPosition = 7
		return LocalCommand(c.Argument(1, "fun"), c.Argument(2, "arg"), c.Argument(kwargPosition, "kwarg"))
	}
	args := pyyaml.Listed(c.Document.Get("args"))
	return LocalCommand(c.Argument(0, "fun"), rewrite.List(args[min(1, len(args)):]...), c.Document.Get("kwargs").With("fun", nil))
}

// otherKeys are a command's top-level keys, apart from those that say what to run and where.
type otherKeys struct{ credentials, options, keywords *rewrite.Value }

func sortKeys(client Client, written *rewrite.Value) otherKeys {
	byRole := map[role][]rewrite.Member{}
	for key, value := range written.Members() {
		byRole[roleOf(client, key)] = append(byRole[roleOf(client, key)], rewrite.Member{Key: key, Value: value})
	}
	return otherKeys{rewrite.Object(byRole[credential]...), rewrite.Object(byRole[option]...), rewrite.Object(byRole[keyword]...)}
}

type role int

const (
	structural role = iota
	credential
	option
	keyword // runners and wheels take unknown top-level keys as keyword arguments
)

func roleOf(client Client, key string) role {
	switch key {
	case "client", "fun", "arg", "kwarg":
		return structural
	case "username", "password", "eauth", "token":
		return credential
	}
	switch {
	case client.isWheel():
		if slices.Contains([]string{"cmd", "full_return", "print_event", "__jid__", "__tag__", "__user__"}, key) {
			return option
		}
		return keyword
	case key == "key", key == "user" && client.isRunner(), key == "ssh_passwd", key == "ssh_priv_passwd":
		return credential
	case client.isRunner():
		if client == Runner && (key == "timeout" || key == "full_return") {
			return option
		}
		return keyword
	case key == "tgt", key == "tgt_type":
		return structural
	}
	return option
}

// target returns the start of the normal form: the client and, unless it runs on the master, the target.
func target(client Client, written *rewrite.Value) (*rewrite.Value, error) {
	head := rewrite.Object().With("client", written.Get("client"))
	if client.isRunner() || client.isWheel() {
		return head, nil
	}
	tgt, tgtType := written.Get("tgt"), written.Get("tgt_type")
	if tgtType.IsNull() {
		tgtType = rewrite.String("glob")
	}
	isNotText := func(value *rewrite.Value) bool { return value.Kind() != rewrite.KindString }
	switch {
	case isNotText(tgtType):
		return nil, errors.New("tgt_type must be text")
	case tgt == nil || slices.ContainsFunc(pyyaml.Listed(tgt), isNotText):
		return nil, errors.New("tgt must be text, or a list of texts, that says which minions to call")
	case tgtType.Text() == "list" && tgt.Kind() == rewrite.KindString:
		var minions []*rewrite.Value
		for minion := range strings.FieldsFuncSeq(tgt.Text(), func(r rune) bool { return r == ',' }) {
			minions = append(minions, rewrite.String(minion))
		}
		tgt = rewrite.List(minions...)
	}
	return head.With("tgt", tgt).With("tgt_type", tgtType), nil
}
