package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// within lets a second pass on the bubble's clock, and checks what f saw in it.
func (f *follower) within(t *testing.T, want ...string) {
	t.Helper()
	time.Sleep(time.Second)
	synctest.Wait()
	f.saw(t, want...)
}

func relink(t *testing.T, target, link string) {
	t.Helper()
	must(t, os.Symlink(target, link+".new"))
	must(t, os.Rename(link+".new", link))
}

func TestFolderHoldsOnlyPolicyFiles(t *testing.T) {
	want := tree{"p.rego": "package p", "lib/x_test.rego": "package x", "data.yaml": "a: 1", "lib/data.json": "{}"}
	clean, err := load(t, Config{Location: want.write(t, t.TempDir())})
	must(t, err)

	dir := tree{
		"README.md": "x", "p.rego~": "x", "#p.rego#": "x", ".p.rego.swp": "x", "._p.rego": "x", ".git/q.rego": "x",
		"p.rego": "package p", "data.yaml": "a: 1",
	}.write(t, t.TempDir())
	relink(t, tree{"x_test.rego": "package x", "data.json": "{}"}.write(t, t.TempDir()), filepath.Join(dir, "lib"))
	relink(t, "someone@host.1", filepath.Join(dir, ".#p.rego"))
	relink(t, "gone", filepath.Join(dir, "NOTES.md"))
	relink(t, ".", filepath.Join(dir, "loop"))
	got, err := load(t, Config{Location: dir})
	must(t, err)
	if diff := cmp.Diff(want, treeOf(t, got.Files)); diff != "" || got.Revision != clean.Revision || len(got.Revision) != 12 {
		t.Errorf("revision %q, want %q; files: %s", got.Revision, clean.Revision, diff)
	}

	got, err = load(t, Config{Location: tree{".manifest": "\uFEFF" + `{"revision": "v7"}`}.write(t, dir)})
	if got.Revision != "v7" {
		t.Errorf("got revision %q, %v; want the manifest's", got.Revision, err)
	}
}

func TestFolderRefuses(t *testing.T) {
	for want, spoil := range map[string]func(dir string) error{
		"no such file":         os.RemoveAll,
		"q.rego: no such file": func(dir string) error { return os.Symlink("gone", filepath.Join(dir, "q.rego")) },
		"lib: no such file":    func(dir string) error { return os.Symlink("gone", filepath.Join(dir, "lib")) },
		"not a regular file":   func(dir string) error { return syscall.Mkfifo(filepath.Join(dir, "q.rego"), 0o600) },
		"limit of 64 MiB":      func(dir string) error { return os.Truncate(filepath.Join(dir, "p.rego"), maxSize+1) },
		".manifest: ":          func(dir string) error { return os.WriteFile(filepath.Join(dir, ".manifest"), []byte("{"), 0o600) },
	} {
		dir := tree{"p.rego": "package p"}.write(t, t.TempDir())
		must(t, spoil(dir))
		_, err := load(t, Config{Location: dir})
		wantError(t, err, want)
	}
}

func TestWatchReportsEachChangeOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := tree{"p.rego": "package a", ".manifest": `{"revision": "forgotten"}`}.write(t, t.TempDir())
		f, err := follow(t, Config{Location: dir})
		must(t, err)
		f.within(t, "use package a")

		tree{"p.rego": "package bb"}.write(t, dir)
		f.within(t, "use package bb")
		tree{"p.rego": "package bb", "README.md": "new"}.write(t, dir)
		f.within(t)
		tree{"p.rego": "package broken"}.write(t, dir)
		f.within(t, "does not compile")
		time.Sleep(3 * defaultPollInterval)
		f.within(t)
		tree{"p.rego": "package broken2"}.write(t, dir)
		f.within(t, "does not compile")
		f.hup <- syscall.SIGHUP
		f.within(t, "does not compile")
		tree{"p.rego": "package bb"}.write(t, dir)
		f.within(t, "use package bb")
		f.hup <- syscall.SIGHUP
		f.within(t, "use package bb")

		must(t, os.Rename(dir, dir+".away"))
		f.within(t, "no such file or directory")
		time.Sleep(3 * defaultPollInterval)
		must(t, os.Rename(dir+".away", dir))
		time.Sleep(time.Second)
		f.within(t, "use package bb")
	})
}

func TestWatchFollowsSwaps(t *testing.T) {
	// Every version has the same size and time, as files from an image or a Nix store do.
	version := func(t *testing.T, dir, name string) string {
		t.Helper()
		tree{"p.rego": "package " + name}.write(t, dir)
		must(t, os.Chtimes(filepath.Join(dir, "p.rego"), time.Unix(1, 0), time.Unix(1, 0)))
		return dir
	}
	for name, publish := range map[string]func(t *testing.T, root, name string){
		"linked folder": func(t *testing.T, root, name string) { relink(t, version(t, t.TempDir(), name), root) },
		"Kubernetes": func(t *testing.T, root, name string) {
			version(t, filepath.Join(root, ".."+name), name)
			relink(t, ".."+name, filepath.Join(root, "..data"))
			relink(t, "..data/p.rego", filepath.Join(root, "p.rego"))
		},
		"Nomad template": func(t *testing.T, root, name string) {
			must(t, os.MkdirAll(root, 0o700))
			must(t, os.Rename(filepath.Join(version(t, t.TempDir(), name), "p.rego"), filepath.Join(root, "p.rego")))
		},
		"bundle file": func(t *testing.T, root, name string) {
			must(t, os.WriteFile(root+".new", tree{"p.rego": "package " + name}.pack(t), 0o600))
			must(t, os.Rename(root+".new", root))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				root := filepath.Join(t.TempDir(), "policies")
				publish(t, root, "a")
				f, err := follow(t, Config{Location: root})
				must(t, err)
				f.within(t, "use package a")
				publish(t, root, "b")
				f.within(t, "use package b")
			})
		})
	}

	t.Run("without a trace", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			dir := version(t, t.TempDir(), "a")
			f, err := follow(t, Config{Location: dir})
			must(t, err)
			version(t, dir, "b")
			time.Sleep(defaultPollInterval)
			f.within(t, "use package a", "use package b")
		})
	})
}

func TestHalfWrittenFilesNeverGoLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := tree{"p.rego": "package a"}.write(t, t.TempDir())
		f, err := follow(t, Config{Location: dir})
		must(t, err)
		f.within(t, "use package a")

		const whole = "package slow"
		must(t, os.RemoveAll(dir))
		for i := range len(whole) + 1 {
			time.Sleep(quietTime * 4 / 5)
			tree{"p.rego": whole[:i]}.write(t, dir)
		}
		f.within(t, "use "+whole)

		for i := range 30 {
			tree{fmt.Sprint(i, ".rego"): "package more"}.write(t, dir)
			time.Sleep(quietTime * 4 / 5)
		}
		f.within(t, "have not stopped changing in 10s", "use "+whole)
	})
}

func TestAnEmptiedDataFileNeverGoesLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := tree{"p.rego": "package a", "data.yaml": "a: 1", "lib/data.json": ""}.write(t, t.TempDir())
		f, err := follow(t, Config{Location: dir})
		must(t, err)
		f.within(t, "use package a")

		const refusal = "data.yaml has become empty, as it does during a rewrite; if that is meant, write {} in it or delete it"
		tree{"data.yaml": ""}.write(t, dir)
		f.within(t, refusal)
		f.hup <- syscall.SIGHUP
		f.within(t, refusal)
		tree{"data.yaml": "\n", "p.rego": "package b"}.write(t, dir)
		time.Sleep(3 * defaultPollInterval)
		f.within(t)

		tree{"data.yaml": "{}"}.write(t, dir)
		f.within(t, "use package b")
		must(t, os.Remove(filepath.Join(dir, "data.yaml")))
		f.within(t, "use package b")
	})
}

// BenchmarkGlance is the cost that an idle proxy pays four times a second.
func BenchmarkGlance(b *testing.B) {
	files := tree{}
	for i := range 50 {
		files[fmt.Sprintf("%d/%d.rego", i%5, i)] = "package p"
	}
	folder := &local{root: files.write(b, b.TempDir())}
	folder.seen = list(folder.root)
	for b.Loop() {
		folder.changed()
	}
}
