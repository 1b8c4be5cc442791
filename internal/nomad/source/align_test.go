package source

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A generated task mixes plain and dynamic blocks of the kinds that Nomad
// rearranges, and remembers the line of the block behind each pointer.
type generated struct {
	text  []string
	lists map[string][]string // JSON items, by the pointer to their list
	lines map[string]int
}

// add writes a block of one attribute, and has put add each value that it makes to the job.
func (g *generated) add(random *rand.Rand, header, attribute string, values []string, put func(value string) (list, item string)) {
	pick := func() string { return values[random.IntN(len(values))] }
	made, written := []string{pick()}, "var.x"
	isDynamic, isLiteral := random.IntN(3) == 0, random.IntN(2) == 0
	if isLiteral {
		written = made[0]
	}
	line := fmt.Sprintf("%s { %s = %s }", header, attribute, written)
	if isDynamic {
		line = fmt.Sprintf("dynamic %q { content { %s = %s } }", strings.Fields(header)[0], attribute, written)
		made = nil
		for range random.IntN(3) {
			if made = append(made, written); !isLiteral {
				made[len(made)-1] = pick()
			}
		}
	}
	g.text = append(g.text, line)
	for _, value := range made {
		list, item := put(value)
		g.lines[fmt.Sprintf("%s/%d", list, len(g.lists[list]))] = len(g.text)
		g.lists[list] = append(g.lists[list], item)
	}
}

func generate(random *rand.Rand) (text, job string, lines map[string]int) {
	const reserved, free, standard, others = "G/0/Networks/0/ReservedPorts", "G/0/Networks/0/DynamicPorts", "G/0/Tasks/0/Identity", "G/0/Tasks/0/Identities"
	g := generated{text: []string{`job "j" {`, `group "g" {`, `network {`}, lists: map[string][]string{}, lines: map[string]int{}}
	for range random.IntN(6) {
		label := fmt.Sprintf(`"p%d"`, random.IntN(4))
		g.add(random, "port "+label, "static", []string{"0", "80", "81"}, func(number string) (string, string) {
			port := `{"Label":` + label + `,"Value":` + number + `}`
			if number == "0" {
				return free, port
			}
			return reserved, port
		})
	}
	g.text = append(g.text, "}", `task "t" {`)
	for range random.IntN(5) {
		g.add(random, "identity", "name", []string{`"default"`, `"a"`, `"b"`}, func(name string) (string, string) {
			if name == `"default"` && len(g.lists[standard]) == 0 {
				return standard, `{"Name":` + name + `}`
			}
			return others, `{"Name":` + name + `}`
		})
	}
	items := func(list string) string { return strings.Join(g.lists[list], ",") }
	identity := ""
	if line, found := g.lines[standard+"/0"]; found {
		delete(g.lines, standard+"/0")
		g.lines[standard], identity = line, `"Identity":`+items(standard)+","
	}
	job = fmt.Sprintf(`{"ID":"j","TaskGroups":[{"Name":"g","Networks":[{"ReservedPorts":[%s],"DynamicPorts":[%s]}],`+
		`"Tasks":[{"Name":"t",%s"Identities":[%s]}]}]}`, items(reserved), items(free), identity, items(others))
	return strings.Join(g.text, "\n") + "\n}\n}\n}", job, g.lines
}

func TestNoMixOfBlocksGivesAWrongLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	asked, located := 0, 0
	for range 1000 {
		text, job, lines := generate(random)
		m := Parse(text, "hcl2", parseJob(job))
		for p, want := range lines {
			asked++
			if got := lineOf(m.Locate(pointer(p))); got == want {
				located++
			} else if got != 0 {
				t.Fatalf("%s: got line %d, want %d in\n%s\n%s", p, got, want, text, job)
			}
		}
	}
	// Many of these mixes are truly ambiguous, but locating nothing must not pass.
	if located < asked/2 {
		t.Errorf("only %d of %d were located", located, asked)
	}
}
