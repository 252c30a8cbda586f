package file

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
)

// listing is the files that a walk has found, by name.
type listing struct {
	files map[string]fs.FileInfo
	// links has the names that are symbolic links.
	links map[string]bool
}

// distinct returns the files with one name for each, however many links lead to it. Names that
// are known stay, since their rows have been read under them. Else the most direct one does.
func (l listing) distinct(within Files, known func(name string) bool) map[string]fs.FileInfo {
	type route struct {
		name    string
		detours int
	}
	routes, dirs := map[string][]route{}, map[string]string{}
	for name := range l.files {
		dir, base := filepath.Split(name)
		if dirs[dir] == "" {
			dirs[dir] = resolved(within.Abs(cmp.Or(dir, ".")))
		}
		target := filepath.Join(dirs[dir], base)
		if l.links[name] {
			target = resolved(target)
		}
		routes[target] = append(routes[target], route{name: name})
	}
	for target, all := range routes {
		if len(all) == 1 {
			continue
		}
		for i, r := range all {
			if l.links[r.name] {
				all[i].detours = 2
			} else if within.Abs(r.name) != target {
				all[i].detours = 1
			}
		}
		best := slices.MinFunc(all, func(a, b route) int { return cmp.Or(a.detours-b.detours, cmp.Compare(a.name, b.name)) })
		isRead := slices.ContainsFunc(all, func(r route) bool { return known(r.name) })
		for _, r := range all {
			if !known(r.name) && (isRead || r != best) {
				delete(l.files, r.name)
			}
		}
	}
	return l.files
}

// resolved returns a path with no links in it, or as it is if it has just gone.
func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}
