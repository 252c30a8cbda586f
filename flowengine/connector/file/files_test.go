package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/connector"
)

// confined returns a root with links that lead out of it, and the directory beside it.
func confined(t *testing.T) (_ Files, outside string) {
	t.Helper()
	top := t.TempDir()
	dir, outside := filepath.Join(top, "root"), filepath.Join(top, "root2")
	write(t, filepath.Join(outside, "secret.json"), "secret\n")
	write(t, filepath.Join(dir, "in", "a.json"), "a\n")
	write(t, filepath.Join(dir, "mixed", "b.json"), "b\n")
	for link, to := range map[string]string{
		"near": "in", "up": "..", "out": "../root2", "absolute": outside, "chain": "out",
		"mixed/c.json": "../../root2/secret.json", "dangling": "../root2/new",
	} {
		if err := os.Symlink(to, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	t.Chdir(outside) // A path that misses the root then finds something.
	root, err := os.OpenRoot(dir)
	must(t, err)
	t.Cleanup(func() { must(t, root.Close()) })
	return Under(root), outside
}

func waysOut(outside string) []string {
	return []string{"..", "../root2", "in/../../root2", outside, "up", "up/root2", "out", "absolute", "chain", "dangling"}
}

func TestASourceReadsNothingOutsideItsRoot(t *testing.T) {
	files, outside := confined(t)
	paths := []string{"secret.json", ".", "mixed", "mixed/c.json", "mixed/*.json", "*/secret.json", "**/s*.json", "{in,../root2}/s*", "{..,x}/root2/*", `\.\./root2/*`}
	for _, dir := range waysOut(outside) {
		paths = append(paths, dir, dir+"/secret.json", dir+"/secrte.json", dir+"/*.json", dir+"/**")
	}
	for _, path := range paths {
		source := Source{Files: files, Path: path}
		// A suggestion, or a match that is then refused, would tell a name.
		if splits, err := source.Open(nil); err == nil || !strings.Contains(path, "secret") && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %d splits and the error %v", path, len(splits), err)
		}
		if split, err := source.Resume(path, []byte("{}")); err == nil {
			if chunk, err := split.Read(nil, 99, nil); err == nil {
				t.Errorf("resuming %s reads %q", path, chunk.Data)
			}
		}
	}
}

func TestASourceReadsInsideItsRootByAnyPath(t *testing.T) {
	files, _ := confined(t)
	for _, path := range []string{"in", "./in/", "near", "mixed/../in/a.json", "in/*.json", "./i[n]/**", files.Abs("in"), files.Abs("in/*.json")} {
		must(t, files.Check(path))
		splits, err := Source{Files: files, Path: path}.Open(nil)
		if must(t, err); len(splits) != 1 {
			t.Fatalf("%s has %d splits", path, len(splits))
		}
		resumed, err := Source{Files: files}.Resume(splits[0].Name(), splits[0].Position())
		if must(t, err); readAll(t, resumed) != "a\n" {
			t.Errorf("%s reads something else", path)
		}
	}
}

func TestCheckNamesAPathThatLeadsOutside(t *testing.T) {
	files, outside := confined(t)
	for _, dir := range waysOut(outside) {
		for _, path := range []string{dir, dir + "/new/deep", dir + "/*.json"} {
			wantError(t, files.Check(path), "leads outside the --files directory")
		}
	}
	must(t, files.Check("new/deep"))
}

func wantUntouched(t *testing.T, outside string) {
	t.Helper()
	var found []string
	must(t, fs.WalkDir(os.DirFS(filepath.Dir(outside)), ".", func(path string, _ fs.DirEntry, err error) error {
		if found = append(found, path); path == "root" {
			return fs.SkipDir
		}
		return err
	}))
	if !slices.Equal(found, []string{".", "root", "root2", "root2/secret.json"}) {
		t.Errorf("outside the root there is now %q", found)
	}
}

func TestASinkWritesNothingOutsideItsRoot(t *testing.T) {
	files, outside := confined(t)
	for _, dir := range waysOut(outside) {
		for _, path := range []string{dir, dir + "/new/deep"} {
			s := NewSink(files, path, Output{Suffix: "json"})
			_, writing := s.NewWriter().Write(connector.Rows{Lines: []byte("a\n")})
			for _, err := range []error{s.Check(connector.Run{}), s.Begin(connector.Run{}, nil), writing, s.Publish(t.Context(), [][]byte{[]byte("a")})} {
				if err == nil || strings.Contains(err.Error(), "secret") {
					t.Errorf("a sink in %s gives the error %v", path, err)
				}
			}
		}
	}
	wantUntouched(t, outside)
}

func TestALinkThatAppearsLaterLeadsNowhere(t *testing.T) {
	files, outside := confined(t)
	splits, err := Source{Files: files, Path: "in"}.Open(nil)
	must(t, err)
	s := NewSink(files, "new/deep", Output{Suffix: "json"})
	must(t, s.Begin(connector.Run{}, nil))
	must(t, s.Publish(t.Context(), [][]byte{stage(t, s.NewWriter(), "a\n")}))
	wantPublished(t, files.Abs("new/deep"), "a")

	for link, to := range map[string]string{"in/a.json": "../../root2/secret.json", "new/deep": "../../root2"} {
		must(t, errors.Join(os.RemoveAll(files.Abs(link)), os.Symlink(to, files.Abs(link))))
	}
	_, err = splits[0].Read(nil, 99, nil)
	wantError(t, err, "escapes")
	_, err = s.NewWriter().Write(connector.Rows{Lines: []byte("b\n")})
	wantError(t, err, "escapes")
	wantUntouched(t, outside)
}
