package lowstate

import (
	"errors"
	"fmt"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// kwargMark, set to true, makes a mapping among the positional arguments a set of keyword arguments.
const kwargMark = "__kwarg__"

// maxFunctions bounds a compound command, each function of which is judged with a copy of the options.
const maxFunctions = 100

// An invocation is a function and its arguments as they were written.
type invocation struct{ fun, arg, kwarg *rewrite.Value }

// splitCompound pairs each function with its list of arguments. Salt ignores a compound command's kwarg.
func splitCompound(functions, arg *rewrite.Value) ([]invocation, error) {
	if functions.Len() == 0 || functions.Len() > maxFunctions {
		return nil, fmt.Errorf("fun must list between 1 and %d functions", maxFunctions)
	}
	misshapen := errors.New("when fun is a list, arg must hold one list of arguments for each function")
	if arg.Kind() != rewrite.KindList || arg.Len() != functions.Len() {
		return nil, misshapen
	}
	invocations := make([]invocation, functions.Len())
	for i, function := range functions.Items() {
		if arg.Item(i).Kind() != rewrite.KindList {
			return nil, misshapen
		}
		invocations[i] = invocation{fun: function, arg: arg.Item(i)}
	}
	return invocations, nil
}

// arguments merges every spelling of the keyword arguments, later ones winning as they do in Salt.
func (in invocation) arguments(client Client, keys otherKeys) (args, kwargs *rewrite.Value, err error) {
	if in.kwarg.Kind() != rewrite.KindObject && !in.kwarg.IsZero() {
		// Salt would drop it silently, and with it perhaps a test=True.
		return nil, nil, errors.New("kwarg must be a mapping, such as {test: true}")
	}
	var named keywords
	positional := pyyaml.Listed(in.arg)
	switch {
	case client.isWheel():
		// A wheel reads arg and kwarg only as a pair, and then no other key. Alone, arg is a keyword like the rest.
		if in.arg != nil && in.kwarg != nil {
			keys.keywords = nil
			break
		}
		positional, in.kwarg = nil, nil
		if !in.arg.IsZero() {
			named.set("arg", in.arg)
		}
	case typesPositionals(client, keys.options):
		// The master types the arguments, and what they become is searched for keywords again.
		var first keywords
		positional = first.take(positional)
		for i, argument := range positional {
			if argument.Kind() == rewrite.KindString {
				positional[i] = pyyaml.Argument(argument.Text())
			}
		}
		positional = named.take(positional)
		named.merge(rewrite.Object(first.members...))
	default:
		positional = named.take(positional)
	}
	named.merge(in.kwarg)
	named.merge(keys.keywords)

	kwargs = rewrite.Object(named.members...)
	if mark := kwargs.Get(kwargMark); mark != nil && !mark.Bool() {
		// Salt would pass all the keywords as one positional argument.
		return nil, nil, errors.New(kwargMark + " cannot be a keyword argument")
	}
	return rewrite.List(positional...), kwargs.With(kwargMark, nil), nil
}

func typesPositionals(client Client, options *rewrite.Value) bool {
	return client.isRunner() || client == SSH && !Truthy(options.Get("raw_shell"))
}

// keywords gathers keyword arguments in order.
type keywords struct {
	members []rewrite.Member
	index   map[string]int
}

// assignment is Salt's pattern for name=value. Python's $ allows one last newline.
var assignment = lazyregexp.New(`^([\pL\p{Nl}\p{No}_][\pL\pN_.-]*)=([^=\n].*|)\n?$`)

// take keeps the keyword arguments among arguments, and returns the rest.
func (k *keywords) take(arguments []*rewrite.Value) (positional []*rewrite.Value) {
	for _, argument := range arguments {
		switch parts := assignment().FindStringSubmatch(argument.Text()); {
		case parts != nil:
			k.set(parts[1], pyyaml.Argument(parts[2]))
		case argument.Get(kwargMark).Bool():
			k.merge(argument)
		case argument.Kind() == rewrite.KindObject:
			positional = append(positional, argument.With(kwargMark, nil))
		default:
			positional = append(positional, argument)
		}
	}
	return positional
}

func (k *keywords) merge(mapping *rewrite.Value) {
	for name, value := range mapping.Members() {
		k.set(name, value)
	}
}

func (k *keywords) set(name string, value *rewrite.Value) {
	if i, known := k.index[name]; known {
		k.members[i].Value = value
		return
	}
	if k.index == nil {
		k.index = map[string]int{}
	}
	k.index[name] = len(k.members)
	k.members = append(k.members, rewrite.Member{Key: name, Value: value})
}
