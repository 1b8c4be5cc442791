package rewrite_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/admissiond/admissiond/rewrite"
)

func init() {
	// A fixed seed keeps CI repeatable. -rapid.seed=0 explores.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Few names and values, so that patches often meet each other and the document.
var word = rapid.SampledFrom([]string{"a", "b", "c"})

func drawTask(t *rapid.T) *task {
	drawn := &task{Name: word.Draw(t, "name"), User: rapid.SampledFrom([]string{"", "a"}).Draw(t, "user")}
	if rapid.Bool().Draw(t, "has resources") {
		drawn.Resources = &resources{CPU: rapid.Ptr(rapid.IntRange(0, 1), true).Draw(t, "cpu")}
		drawn.Config = map[string]any{"args": rapid.SliceOfN(word, 0, 2).Draw(t, "args"), word.Draw(t, "key"): "0"}
		drawn.Rules = []*rule{{Left: word.Draw(t, "left"), Right: "r"}}
	}
	return drawn
}

// drawPatch leaves out what names a list item by its index for removal or replacement,
// which means another item each time unless the rule looks before it asks.
func drawPatch(t *rapid.T) string {
	op, w := rapid.SampledFrom([]string{"add", "replace", "default"}).Draw(t, "op"), word.Draw(t, "word")
	add, i := rapid.SampledFrom([]string{"add", "default"}).Draw(t, "add"), rapid.IntRange(0, 1).Draw(t, "index")
	return rapid.SampledFrom([]string{
		fmt.Sprintf(`%s /Meta/%s "%d"`, op, w, i),
		fmt.Sprintf(`%s /Meta {%q:"1"}`, op, w),
		"remove /Meta/" + w,
		fmt.Sprintf(`%s /Tags/- %q`, add, w),
		fmt.Sprintf(`add /Tags/0 %q`, w),
		fmt.Sprintf(`%s /Tasks/%d/User %q`, op, i, w),
		fmt.Sprintf(`%s /Tasks/%d/Resources {"CPU":%d,"Memory":2}`, op, i, i),
		fmt.Sprintf(`remove /Tasks/%d/Resources`, i),
		fmt.Sprintf(`%s /Tasks/%d/Config/%s "1"`, op, i, w),
		fmt.Sprintf(`%s /Tasks/%d/Config/labels/%s "1"`, op, i, w),
		fmt.Sprintf(`%s /Tasks/%d/Rules/- {"Left":%q}`, add, i, w),
		fmt.Sprintf(`%s /Tasks/- {"Name":%q,"Config":{"args":["x"]},"Resources":{"CPU":1},"Rules":[{"Left":"a"}]}`, add, w),
	}).Draw(t, "patch")
}

func settle(doc *rewrite.Value, all []rewrite.Patch) (*rewrite.Draft, error) {
	draft := rewrite.NewDraft(doc, model)
	for range 8 {
		if changedBy, err := draft.Round(context.Background(), all); err != nil || len(changedBy) == 0 {
			return &draft, err
		}
	}
	return nil, nil
}

// stored sends doc through its Go type, as an upstream that stores it does.
func stored(t *rapid.T, doc any) *rewrite.Value {
	var decoded job
	encoded, err := json.Marshal(doc)
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	if err != nil {
		t.Fatalf("%s does not decode: %v", encoded, err)
	}
	encoded, _ = json.Marshal(decoded)
	return parse(t, string(encoded), jobType)
}

func TestMutationSettlesAndIsIdempotent(t *testing.T) {
	settled := 0
	rapid.Check(t, func(t *rapid.T) {
		doc := stored(t, job{
			Meta: rapid.MapOf(word, word).Draw(t, "meta"), Tags: rapid.SliceOfN(word, 0, 2).Draw(t, "tags"),
			Tasks: rapid.SliceOfNDistinct(rapid.Custom(drawTask), 2, 3, func(t *task) string { return t.Name }).Draw(t, "tasks"),
		})
		before := doc.String()
		all := patches(t, rapid.SliceOfN(rapid.Custom(drawPatch), 1, 5).Draw(t, "patches")...)

		first, err := settle(doc, all)
		if doc.String() != before {
			t.Fatalf("the submitted document was edited in place")
		}
		if err != nil {
			return // a disagreement, said aloud
		}
		if first == nil {
			t.Fatalf("neither settled nor refused")
		}
		settled++
		if changed := !stored(t, first.Document()).Equal(doc); changed && len(first.Changes()) == 0 {
			t.Fatalf("changed to %s in silence", first.Document())
		}
		second, err := settle(stored(t, first.Document()), all)
		if err != nil || second == nil || len(second.Changes()) > 0 {
			t.Fatalf("%s did not stay as it was: %v, %+v", first.Document(), err, second)
		}
	})
	if settled == 0 {
		t.Error("every case was a disagreement")
	}
}
