package nomad

import "testing"

func TestOnlyTheWebUIsSecondMetaIsDropped(t *testing.T) {
	const refused = ""
	for members, want := range map[string]string{
		`"Meta":null,"ID":"a","meta":{}`:                           `"Meta":null,"ID":"a"`,
		`"Meta":{"a":"b"},"meta":{"index":1,"nextToken":"c"}`:      `"Meta":{"a":"b"}`,
		`"meta":{"index":"7"}`:                                     `"Meta":{"index":"7"}`,
		`"Meta":{"a":"b"},"meta":{"index":"7","a":"c"}`:            refused,
		`"Meta":{"a":"b"},"meta":null`:                             refused,
		`"Meta":{"a":"b"},"Meta":{}`:                               refused,
		`"Meta":{"a":"b"},"meta":{},"META":{"a":"c"}`:              refused,
		`"Meta":{},"meta":{},"TaskGroups":[{"Name":"","name":""}]`: refused,
	} {
		r, got := incoming(t, "POST "+jobsPath, ""), refused
		if admission, err := new(Orchestrator).Decode(r, []byte(`{"Job":{`+members+`}}`)); err == nil {
			got = string(admission.Forward(r))
		}
		if want != refused {
			want = `{"Job":{` + want + `}}`
		}
		if got != want {
			t.Errorf("%s: forwarded %q, want %q", members, got, want)
		}
	}
}
