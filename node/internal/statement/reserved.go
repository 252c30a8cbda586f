package statement

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// checkReserved refuses a 'path' through which SQL could read or write a cluster's own files.
func (a *application) checkReserved(name syntax.Name, path string) error {
	if what := a.rules.Overlapped(path); what != "" {
		return a.script.Errorf(name, "give a path apart from it, or keep it outside --files", "the path of %s and the node's %s overlap", name.Text, what)
	}
	return nil
}

// Overlapped returns the name of a reserved directory that a 'path' overlaps, or "".
func (r Rules) Overlapped(path string) string {
	for _, what := range slices.Sorted(maps.Keys(r.Reserved)) {
		if overlaps(filepath.Clean(r.Files.Abs(path)), r.Reserved[what]) {
			return what
		}
	}
	return ""
}

// deepChoice finds the rest of a pattern from where its {alternatives} may span directories.
var deepChoice = regexp.MustCompile(`\{.*/.*\}.*`)

// overlaps reports whether a path, which may be a pattern, can name a directory, one that holds it, or anything in it.
func overlaps(path, dir string) bool {
	matches := func(pattern, name string) bool {
		matched, _ := doublestar.PathMatch(pattern, name) // A malformed one is only a name.
		return matched || pattern == name
	}
	for _, pattern := range []string{path, deepChoice.ReplaceAllString(path, "*")} {
		if slices.ContainsFunc(upFrom(pattern), func(start string) bool { return matches(start, dir) }) ||
			slices.ContainsFunc(upFrom(dir), func(above string) bool { return matches(pattern, above) }) {
			return true
		}
	}
	return false
}

// upFrom returns a path and the directories above it.
func upFrom(path string) []string {
	paths := []string{path}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		paths = append(paths, filepath.Dir(path))
	}
	return paths
}
