// Package replytest checks replies against the published docs/reply.schema.json.
package replytest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Validate fails the test unless body is a JSON reply that the schema allows.
func Validate(t testing.TB, body []byte) {
	t.Helper()
	if err := check(body); err != nil {
		t.Errorf("the reply breaks docs/reply.schema.json: %v\nreply: %.2000s", err, body)
	}
}

func check(body []byte) error {
	schema, err := compiled()
	if err != nil {
		return err
	}
	reply, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return schema.Validate(reply)
}

var compiled = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return jsonschema.NewCompiler().Compile(schemaFile)
})

// schemaFile is found before any test can leave its package's folder.
var schemaFile = func() string {
	dir, _ := os.Getwd() // without it, compiling reports the missing file
	for {
		file := filepath.Join(dir, "docs", "reply.schema.json")
		if _, err := os.Stat(file); err == nil || dir == filepath.Dir(dir) {
			return file
		}
		dir = filepath.Dir(dir)
	}
}()
