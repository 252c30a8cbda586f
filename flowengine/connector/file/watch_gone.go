package file

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
)

// remembered is for how long a file that has gone keeps its name, so that it can come back and not be read again.
const remembered = 24 * time.Hour

func (w *watched) goneLong(at position) bool {
	return at.Gone != 0 && w.looked.Sub(time.Unix(at.Gone, 0)) > remembered
}

// mayForget reports whether a missing file's position can go. A volume that is not mounted
// has no files at all, so time in which there were none does not count.
func (w *watched) mayForget(at position) bool {
	return w.goneLong(at) && w.looked.Sub(w.empty) > remembered
}

// noteLook begins each look at the files.
func (w *watched) noteLook(at time.Time, files map[string]fs.FileInfo) {
	if w.looked = at; len(files) == 0 || w.wasEmpty {
		w.empty, w.wasEmpty = at, len(files) == 0
	}
}

// departures returns the splits that note when files went, or that forget them. It takes out of files
// and known each name that another file has taken, which the next look will find to be new.
func (w *watched) departures(files map[string]fs.FileInfo, known positions) (splits []connector.Split) {
	for name, at := range known {
		switch info := files[name]; {
		case info != nil && w.goneLong(at) && w.isAnother(name, info, at):
			delete(files, name)
			delete(known, name)
			splits = append(splits, placeholder{name: name})
		case info != nil:
		case w.mayVanish(at), w.mayForget(at):
			splits = append(splits, placeholder{name: name})
		case at.Gone == 0:
			at.Gone = w.looked.Unix()
			splits = append(splits, &split{name: name, at: at})
		}
	}
	slices.SortFunc(splits, func(a, b connector.Split) int { return cmp.Compare(a.Name(), b.Name()) })
	return splits
}

func (w *watched) isAnother(name string, info fs.FileInfo, at position) bool {
	_, err := w.resume(name, info, at)
	_, another := errors.AsType[notAsRead](err)
	return another
}
