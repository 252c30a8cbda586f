package node

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/internal/store"
)

// reserved returns the directories that SQL must keep out of, though they may be under --files.
func (n *node) reserved() map[string]string {
	if n.files == nil {
		return nil
	}
	dirs := map[string]string{"--data-dir": n.config.DataDir}
	if _, local := n.site.Store.(store.Dir); local && n.config.Store != "" {
		dirs["--store"] = n.config.Store
	}
	for flag, dir := range dirs {
		// Either flag may lead there by a link.
		below, err := filepath.Rel(resolved(n.files.Name()), resolved(dir))
		switch {
		case err == nil && filepath.IsLocal(below):
			dirs[flag] = filepath.Join(n.files.Name(), below)
		case err == nil && filepath.Base(below) == "..": // It has all of --files in it.
			dirs[flag] = n.files.Name()
		default:
			delete(dirs, flag)
		}
	}
	return dirs
}

func resolved(path string) string {
	path = file.Files{}.Abs(path)
	target, _ := filepath.EvalSymlinks(path) // What is not there has no other name.
	return cmp.Or(target, path)
}

func (n *node) openFiles() (err error) {
	files := file.None()
	if n.config.Files != "" {
		if n.files, err = os.OpenRoot(file.Files{}.Abs(n.config.Files)); err != nil {
			return fmt.Errorf("cannot use --files %s: %w", n.config.Files, err)
		}
		n.atExit(n.files.Close)
		files = file.Under(n.files)
	}
	if n.site.Files, err = files.WithS3(n.config.S3, n.config.Store); err != nil {
		return fmt.Errorf("cannot use --s3: %w", err)
	}
	return nil
}
