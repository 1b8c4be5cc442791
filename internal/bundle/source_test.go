package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type tree map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (files tree) write(t testing.TB, dir string) string {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, []byte(text), 0o600))
	}
	return dir
}

// pack returns files as a .tar.gz, followed by some empty entries.
func (files tree) pack(t testing.TB, more ...*tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	entries := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		_, err := entries.Write([]byte(files[name]))
		must(t, err)
	}
	for _, header := range more {
		must(t, entries.WriteHeader(header))
	}
	must(t, errors.Join(entries.Close(), compressed.Close()))
	return archive.Bytes()
}

func treeOf(t testing.TB, files fs.FS) tree {
	t.Helper()
	found := tree{}
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		found[name] = string(data)
		return err
	}))
	return found
}

func load(t testing.TB, config Config) (Snapshot, error) {
	t.Helper()
	var got Snapshot
	source, err := Open(config)
	if err == nil {
		err = source.Load(t.Context(), func(s Snapshot) error { got = s; return nil })
	}
	return got, err
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want an error with %q and no password", err, want)
	}
}

// A follower plays the proxy. It accepts any policies but "package broken", and tells what
// happens as "use <p.rego>" and "failed <error>".
type follower struct {
	events chan string
	hup    chan os.Signal
}

func follow(t *testing.T, config Config) (*follower, error) {
	t.Helper()
	f := &follower{events: make(chan string, 100), hup: make(chan os.Signal, 1)}
	use := func(s Snapshot) error {
		text, _ := fs.ReadFile(s.Files, "p.rego")
		if strings.HasPrefix(string(text), "package broken") {
			return errors.New("does not compile")
		}
		f.events <- "use " + string(text)
		return nil
	}
	source, err := Open(config)
	must(t, err)
	if err := source.Load(t.Context(), use); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		source.Watch(ctx, f.hup, use, func(err error) { f.events <- "failed " + err.Error() })
	}()
	t.Cleanup(func() { stop(); <-done })
	return f, nil
}

// saw checks the events since the last call. Each must end in its string from want.
func (f *follower) saw(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for len(f.events) > 0 {
		got = append(got, <-f.events)
	}
	if !slices.EqualFunc(got, want, strings.HasSuffix) {
		t.Fatalf("saw %q, want %q", got, want)
	}
}

func TestOpenRefuses(t *testing.T) {
	dir := tree{"empty": "\n", "secret.pem": "hunter2"}.write(t, t.TempDir())
	for want, config := range map[string]Config{
		"no location":                 {},
		"is negative":                 {Location: dir, PollInterval: -1},
		"only of use":                 {Location: dir, TokenFile: "token"},
		"not a valid http":            {Location: "s3://me:hunter2@bucket/b.tar.gz"},
		"percent-encode any password": {Location: "http://me:hunter2/x@127.0.0.1/b.tar.gz"},
		"must hold the token":         {Location: "http://127.0.0.1/b", TokenFile: filepath.Join(dir, "empty")},
		"bundle cache":                {Location: "http://127.0.0.1/b", CacheDir: filepath.Join(dir, "empty")},
		"openssl pkey -pubout":        {Location: dir, VerificationKeyFile: filepath.Join(dir, "secret.pem")},
	} {
		_, err := Open(config)
		wantError(t, err, want)
	}
}
