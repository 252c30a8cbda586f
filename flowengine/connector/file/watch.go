package file

import (
	"context"
	"io/fs"
	"maps"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/store"
)

// watched is a Source that has a Watch. It is a connector.Tended.
type watched struct {
	Source
	// done has the files that Open left out, since they had been read and had not changed.
	done positions
	// looked is when the files were last listed, and empty until when there may have been none.
	looked, empty time.Time
	wasEmpty      bool
}

// Open implements connector.Source. It gives only the files that have something to read, so
// that workers have no cost for the others, and those whose going or return is news.
func (w *watched) Open(saved map[string][]byte) ([]connector.Split, error) {
	known, err := decodePositions(saved)
	if err != nil {
		return nil, err
	}
	files, err := w.listInOrder(known)
	if err != nil {
		return nil, err
	}
	w.noteLook(time.Now(), files)
	departed := w.departures(files, known)
	all, err := w.open(files, known)
	splits := []connector.Split{vacancy}
	w.done = positions{}
	for _, s := range all {
		if s.at.End && s.at.Gone == 0 {
			w.done[s.name] = s.at
		} else {
			s.at.Gone, splits = 0, append(splits, s)
		}
	}
	return append(splits, departed...), err
}

// listInOrder lists no new file without those that came before it, whose rows it would make
// late. A listing may see one file that comes while it runs and miss an earlier one, so a
// second finds when those began, and the new files from then on wait for the next look.
func (w *watched) listInOrder(known positions) (map[string]fs.FileInfo, error) {
	first, err := w.list(known.has)
	if err != nil || store.IsS3(w.Path) {
		return first, err
	}
	files, err := w.list(known.has)
	now := time.Now()
	cutoff := now
	for name, info := range files {
		// A file that keeps an old time says nothing of when it came.
		if at := info.ModTime(); first[name] == nil && at.Before(cutoff) && now.Sub(at) < time.Minute {
			cutoff = at
		}
	}
	maps.DeleteFunc(files, func(name string, info fs.FileInfo) bool {
		return !known.has(name) && (first[name] == nil || !info.ModTime().Before(cutoff) && info.ModTime().Before(now))
	})
	return files, err
}

// largeArchive is the size of one that is not worth reading up to its position again, as a new attempt must.
const largeArchive = 4 << 20

// Tend implements connector.Tended.
func (w *watched) Tend(_ context.Context, committed map[string][]byte) (survey connector.Survey, _ error) {
	if time.Since(w.looked) < w.Watch {
		return survey, nil
	}
	start := time.Now()
	files, err := w.list(func(name string) bool { return committed[name] != nil || w.done.has(name) })
	if err != nil {
		return survey, err // The next call tries again, and so fails too until the path is back.
	}
	w.noteLook(start, files)
	for name := range w.done {
		survey.Changed = survey.Changed || files[name] == nil
	}
	mayWait := false
	for name, saved := range committed {
		if len(saved) == 0 {
			continue // It has been forgotten.
		}
		at, err := decodePosition(name, saved)
		switch info := files[name]; {
		case err != nil:
			return survey, err
		case at.Held && (info == nil || !at.isOf(info) || !w.isGrowing(info)):
			// This cannot wait for an archive, which may itself be waiting for the watermark.
			return connector.Survey{Changed: true}, nil
		case at.End:
			survey.Changed = survey.Changed || info != nil && (at.Gone != 0 || !at.isOf(info)) || info == nil && at.Gone == 0
		case !at.Held && at.Packed != 0 && at.Size > largeArchive:
			mayWait = true
		}
		delete(files, name)
	}
	for name, info := range files {
		at, known := w.done[name]
		survey.Changed = survey.Changed || !known || !at.isOf(info)
	}
	survey.Changed = survey.Changed && !mayWait
	return survey, nil
}

// Close implements connector.Tended.
func (*watched) Close() {}

// placeholder is a split with no file.
type placeholder struct{ name, position string }

var vacancy = placeholder{connector.Vacancy, "{}"}

func (p placeholder) Name() string                                    { return p.name }
func (placeholder) Read([]byte, int, func()) (connector.Chunk, error) { return connector.Chunk{}, nil }
func (p placeholder) Position() []byte                                { return []byte(p.position) }
func (placeholder) Remaining() int64                                  { return 0 }
func (placeholder) Close() error                                      { return nil }
