package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/suggest"
)

// isData reports whether a name in a directory is that of data.
func isData(name string) bool { return !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "_") }

// list returns the files that the path stands for, by name. known tells the names that have a position.
func (s Source) list(known func(name string) bool) (map[string]fs.FileInfo, error) {
	f, path := s.Files, s.Path
	if err := f.Check(path); err != nil {
		return nil, err
	} else if store.IsS3(path) {
		return s.listS3()
	}
	matches, isPattern := []string{path}, false
	if _, err := f.stat(path); err != nil {
		if isPattern = strings.ContainsAny(path, "*?[{"); !isPattern {
			return nil, f.missing(path, err)
		} else if matches, err = f.glob(path); err != nil {
			return nil, fmt.Errorf("the pattern %q cannot be matched: %w", path, f.explain(err))
		}
	}
	found := listing{map[string]fs.FileInfo{}, map[string]bool{}}
	for _, match := range matches {
		if !isPattern || globSees(path, match) {
			if err := s.walk(match, found); err != nil {
				return nil, err
			}
		}
	}
	if isPattern && len(found.files) == 0 && s.Watch == 0 {
		return nil, fmt.Errorf("the pattern %q matches no file%s", path, f.lookedIn(path))
	}
	return found.distinct(f, known), nil
}

// globSees reports whether a match is data. Only a pattern that itself has a name
// beginning with . or _ after its fixed part matches such names.
func globSees(pattern, match string) bool {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
	below, err := filepath.Rel(base, match)
	return err != nil || !allData(rest) || allData(below)
}

func allData(path string) bool {
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if name != "." && !isData(name) {
			return false
		}
	}
	return true
}

// walk adds a file, or the data files anywhere below a directory.
func (s Source) walk(path string, found listing) error {
	info, err := s.Files.lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		found.links[filepath.Clean(path)] = true
		info, err = s.Files.stat(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.Watch > 0:
		return nil // It has gone since its directory was read.
	case err != nil:
		return s.Files.explain(err)
	case info.Mode().IsRegular():
		found.files[filepath.Clean(path)] = info
		return nil
	case !info.IsDir():
		return fmt.Errorf("%s is a pipe or a device, which cannot be read again after a crash: save it to a file first", path)
	}
	names, err := s.Files.names(path)
	if err != nil && (s.Watch == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	for _, name := range names {
		if isData(name) {
			if err := s.walk(filepath.Join(path, name), found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f Files) missing(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names, _ := f.names(filepath.Dir(path)) // With no neighbours, there is no suggestion.
	hint := "check the table's 'path'"
	if nearest := suggest.Nearest(filepath.Base(path), names); nearest != "" {
		hint = fmt.Sprintf("did you mean %q?", filepath.Join(filepath.Dir(path), nearest))
	}
	return fmt.Errorf("the path %q does not exist%s: %s", path, f.lookedIn(path), hint)
}

func (f Files) lookedIn(path string) string {
	if filepath.IsAbs(path) {
		return ""
	}
	return " in " + f.Abs(".")
}

// Reads reports whether a source with this path would read files written to dir with an extension.
func (f Files) Reads(path, dir, extension string) bool {
	if path, dir = f.Abs(path), f.Abs(dir); path == "" || dir == "" {
		return false
	}
	written := filepath.Join(dir, partName(connector.Run{Incarnation: "0", Attempt: 1}, 1, extension))
	for at := written; at != filepath.Dir(at); at = filepath.Dir(at) {
		if matched, _ := doublestar.PathMatch(path, at); matched || at == path {
			return globSees(path, at)
		}
		if !isData(filepath.Base(at)) {
			break
		}
	}
	return false
}
