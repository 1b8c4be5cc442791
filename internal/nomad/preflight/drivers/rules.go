package drivers

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"

	"github.com/admissiond/admissiond/internal/suggest"
)

// A Rule judges a value that has the right type, is not empty and is not interpolated.
// It returns nil if the driver accepts the value.
type Rule func(value string) *Refusal

// A Refusal says why a driver will not take a value.
type Refusal struct {
	// Want is what the driver takes instead, such as "an absolute path".
	Want string
	// Meant is the value that the author probably meant, if there is one.
	Meant suggest.Guess
}

func sure(value string) suggest.Guess { return suggest.Guess{Name: value, Sure: true} }

// oneOf accepts the given words. A word that ends in * accepts whatever starts with the rest of it.
func oneOf(words ...string) Rule {
	return func(value string) *Refusal {
		for _, word := range words {
			if prefix, isOpen := strings.CutSuffix(word, "*"); value == word || isOpen && strings.HasPrefix(value, prefix) {
				return nil
			}
		}
		last := len(words) - 1
		want := strings.Join(words[:last], ", ") + " or " + words[last]
		closed := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasSuffix(word, "*") })
		return &Refusal{Want: strings.ReplaceAll(want, "*", "NAME"), Meant: suggest.Among(value, closed)}
	}
}

// image accepts the name of a container image, with or without the given scheme.
func image(scheme string) Rule {
	return func(value string) *Refusal {
		if name := strings.TrimPrefix(value, scheme); isPlainImage(name) || reference.ReferenceRegexp.MatchString(name) {
			return nil
		}
		refusal := &Refusal{Want: "of the form [registry/]name[:tag][@digest], with the name in lower case"}
		meant := strings.TrimSpace(value)
		if _, rest, hasScheme := strings.Cut(meant, "://"); hasScheme {
			meant = rest
		}
		// A tag may have capitals, so it stays as it is.
		name, tag := meant, ""
		if colon := strings.LastIndexByte(meant, ':'); colon > strings.LastIndexByte(meant, '/') {
			name, tag = meant[:colon], meant[colon:]
		}
		if meant = strings.ToLower(name) + tag; reference.ReferenceRegexp.MatchString(meant) {
			refusal.Meant = sure(meant)
		}
		return refusal
	}
}

// isPlainImage spares the usual name the pattern, which is slow: lower-case words with one sign between any two.
func isPlainImage(image string) bool {
	const longestTag = 128
	name, tag, hasTag := strings.Cut(image, ":")
	return isWords(name, "./-_") && (!hasTag || (len(tag) <= longestTag && isWords(tag, ".-_")))
}

func isWords(text, signs string) bool {
	inWord := false
	for _, c := range []byte(text) {
		isLetter := ('a' <= c && c <= 'z') || ('0' <= c && c <= '9')
		if !isLetter && (!inWord || strings.IndexByte(signs, c) < 0) {
			return false
		}
		inWord = isLetter
	}
	return inWord
}

func podmanImage(value string) *Refusal {
	switch transport, _, _ := strings.Cut(value, ":"); transport {
	case "oci-archive", "docker-archive", "http", "https":
		return nil
	}
	return image("docker://")(value)
}

func unpadded(value string) *Refusal {
	if trimmed := strings.TrimSpace(value); trimmed != value {
		return &Refusal{Want: "a command without white space around it", Meant: sure(trimmed)}
	}
	return nil
}

func duration(value string) *Refusal {
	if _, err := time.ParseDuration(value); err == nil {
		return nil
	}
	refusal := &Refusal{Want: `a duration such as "90s" or "5m"`}
	if parts := spelledDuration.FindStringSubmatch(value); parts != nil {
		refusal.Meant = sure(parts[1] + parts[2][:1])
	}
	return refusal
}

var spelledDuration = regexp.MustCompile(`^(\d+) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?)$`)

var looseMemorySize = regexp.MustCompile(`^(?i)(\d+) ?([kmg])i?b?$`)

func memorySize(value string) *Refusal {
	number, unit := value[:len(value)-1], value[len(value)-1:]
	if isInteger(number) && strings.Contains("bkmg", unit) {
		return nil
	}
	refusal := &Refusal{Want: `a whole number followed by b, k, m or g, such as "512m"`}
	if parts := looseMemorySize.FindStringSubmatch(value); parts != nil {
		refusal.Meant = sure(parts[1] + strings.ToLower(parts[2]))
	} else if isInteger(value) {
		refusal.Meant = suggest.Guess{Name: value + "b"}
	}
	return refusal
}

func ulimit(value string) *Refusal {
	soft, hard, hasBoth := strings.Cut(value, ":")
	if isInteger(soft) && (!hasBoth || isInteger(hard)) {
		return nil
	}
	refusal := &Refusal{Want: `a number, or a soft and a hard limit as in "1024:4096"`}
	if meant := strings.ReplaceAll(value, "unlimited", "-1"); meant != value && ulimit(meant) == nil {
		refusal.Meant = sure(meant)
	}
	return refusal
}

func isInteger(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func notNegative(value string) *Refusal {
	if strings.HasPrefix(value, "-") {
		return &Refusal{Want: "zero or more"}
	}
	return nil
}

// windowsPath matches a drive or a backslash. Such paths follow other rules, and are left alone.
var windowsPath = regexp.MustCompile(`(^|:)[A-Za-z]:([/:]|$)|\\`)

func absolutePath(value string) *Refusal {
	if strings.HasPrefix(value, "/") || windowsPath.MatchString(value) {
		return nil
	}
	return &Refusal{Want: "an absolute path"}
}

func volume(value string) *Refusal {
	_, target, hasTarget := strings.Cut(value, ":")
	switch {
	case !hasTarget:
		return &Refusal{Want: `of the form "source:target"`}
	case !strings.HasPrefix(target, "/") && !windowsPath.MatchString(value):
		return &Refusal{Want: `of the form "source:target", with an absolute path as the target`}
	}
	return nil
}

func hostEntry(value string) *Refusal {
	if !strings.Contains(value, ":") {
		return &Refusal{Want: `of the form "host:address"`}
	}
	return nil
}

func ipAddress(value string) *Refusal {
	if _, err := netip.ParseAddr(value); err != nil {
		return &Refusal{Want: "an IP address"}
	}
	return nil
}

func devicePermissions(value string) *Refusal {
	if strings.Trim(value, "rwm") != "" {
		return &Refusal{Want: "made of the letters r, w and m"}
	}
	return nil
}

func securityOption(value string) *Refusal {
	const withoutValue = "no-new-privileges"
	if value == withoutValue || strings.ContainsAny(value, "=:") {
		return nil
	}
	return &Refusal{
		Want:  `of the form "key=value", or ` + withoutValue,
		Meant: suggest.Among(value, []string{withoutValue}),
	}
}

var capabilities = strings.Fields(`all audit_control audit_read audit_write block_suspend bpf checkpoint_restore chown
	dac_override dac_read_search fowner fsetid ipc_lock ipc_owner kill lease linux_immutable mac_admin mac_override mknod
	net_admin net_bind_service net_broadcast net_raw perfmon setfcap setgid setpcap setuid sys_admin sys_boot sys_chroot
	sys_module sys_nice sys_pacct sys_ptrace sys_rawio sys_resource sys_time sys_tty_config syslog wake_alarm`)

func capability(value string) *Refusal {
	name := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(value)), "cap_")
	if slices.Contains(capabilities, name) {
		return nil
	}
	meant := suggest.Among(name, capabilities)
	if value == strings.ToUpper(value) {
		meant.Name = strings.ToUpper(meant.Name)
	}
	return &Refusal{Want: "the name of a Linux capability", Meant: meant}
}
