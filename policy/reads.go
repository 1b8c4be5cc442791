package policy

import (
	"slices"

	diag "github.com/admissiond/admissiond/errors"
)

// Reads reports whether any rule's results may depend on a member of input, at the given path.
func (s *Set) Reads(member string, path ...string) bool {
	return s.read[member] && s.anyRule((*policy).enabled, func(r *rule) bool { return r.reads(member, path) })
}

// RuleReads reports whether the results of the rule at a place may depend on a member of input.
func (s *Set) RuleReads(at diag.Rule, member string) bool {
	p, err := s.policyNamed(at.ID)
	return err == nil && p.enabled() && p.findRule(func(r *rule) bool { return r.at == at && r.reads(member, nil) }) != nil
}

// JudgesBy is [Set.Reads] for the rules that see a frozen subject: all but the mutators.
func (s *Set) JudgesBy(member string, path ...string) bool {
	return s.anyRule((*policy).enabled, func(r *rule) bool { return r.verb != mutate && r.reads(member, path) })
}

// Judges reports whether any enabled policy has a deny or warn rule.
func (s *Set) Judges() bool {
	return s.anyRule((*policy).enabled, func(r *rule) bool { return r.verb != mutate })
}

// Enforces reports whether any policy can refuse a frozen subject with the given names.
func (s *Set) Enforces(namespace, name string) bool {
	subject := &Subject{Namespace: namespace, Name: name}
	return s.anyRule(subject.enforces, func(r *rule) bool { return r.verb != mutate })
}

// Names reports whether a policy that is enabled in any namespace spells out a member of input and
// the path below it, in a rule of its own or in one that it uses. It is stricter than [Set.Reads]:
// `f(input.identity)` reads identity's name, but only `input.identity.name` names it.
func (s *Set) Names(member string, path ...string) bool {
	return s.named[member] && s.anyRule((*policy).enabled, func(r *rule) bool { return r.names(member, path) })
}

// NamesFor is [Set.Names] for the policies that are not disabled for a subject.
// Only the subject's Namespace, Name, Now and OnlyNaming count.
func (s *Set) NamesFor(subject *Subject, member string, path ...string) bool {
	runs := func(p *policy) bool { return p.standing(subject, subject.now()).mode != disabled }
	return s.anyRule(runs, func(r *rule) bool { return subject.selects(r) && r.names(member, path) })
}

// EnforcedNames is [Set.NamesFor] for the policies that can refuse the subject.
func (s *Set) EnforcedNames(subject *Subject, member string, path ...string) bool {
	return s.anyRule(subject.enforces, func(r *rule) bool { return subject.selects(r) && r.names(member, path) })
}

// EnforcedNamesAnywhere is [Set.Names] for the policies that can refuse in some namespace, now or from a later day.
func (s *Set) EnforcedNamesAnywhere(member string, path ...string) bool {
	return s.anyRule((*policy).mayRefuse, func(r *rule) bool { return r.names(member, path) })
}

func (s *Set) anyRule(among func(*policy) bool, matches func(*rule) bool) bool {
	return slices.ContainsFunc(s.policies, func(p *policy) bool { return p.findRule(matches) != nil && among(p) })
}

func (r *rule) reads(member string, path []string) bool {
	return slices.Contains(r.inputs, member) && r.demand.member(member).reaches(path)
}

func (r *rule) readsAnyOf(members []string) bool {
	return slices.ContainsFunc(members, func(member string) bool { return r.reads(member, nil) })
}

func (r *rule) names(member string, path []string) bool {
	return slices.Contains(r.inputs, member) && r.demand.named(member).names(path)
}
