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
	done   map[string]position
	looked time.Time
}

// Open implements connector.Source. It gives only the files that have something to read, so
// that workers have no cost for the others.
func (w *watched) Open(saved map[string][]byte) ([]connector.Split, error) {
	files, err := w.listInOrder(saved)
	if err != nil {
		return nil, err
	}
	all, err := w.open(files, saved)
	splits := []connector.Split{vacancy{}}
	w.done, w.looked = map[string]position{}, time.Now()
	for _, s := range all {
		if s.at.End {
			w.done[s.name] = s.at
		} else {
			splits = append(splits, s)
		}
	}
	return splits, err
}

// listInOrder lists no new file without those that came before it, whose rows it would make
// late. A listing may see one file that comes while it runs and miss an earlier one, so a
// second finds when those began, and the new files from then on wait for the next look.
func (w *watched) listInOrder(saved map[string][]byte) (map[string]fs.FileInfo, error) {
	first, err := w.list()
	if err != nil || store.IsS3(w.Path) {
		return first, err
	}
	files, err := w.list()
	now := time.Now()
	cutoff := now
	for name, info := range files {
		// A file that keeps an old time says nothing of when it came.
		if at := info.ModTime(); first[name] == nil && at.Before(cutoff) && now.Sub(at) < time.Minute {
			cutoff = at
		}
	}
	maps.DeleteFunc(files, func(name string, info fs.FileInfo) bool {
		return saved[name] == nil && (first[name] == nil || !info.ModTime().Before(cutoff) && info.ModTime().Before(now))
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
	w.looked = time.Now()
	files, err := w.list()
	if err != nil {
		return survey, err
	}
	mayWait := false
	for name, saved := range committed {
		at, err := decodePosition(name, saved)
		switch info := files[name]; {
		case err != nil:
			return survey, err
		case at.Held && (info == nil || !at.isOf(info) || !w.isGrowing(info)):
			// This cannot wait for an archive, which may itself be waiting for the watermark.
			return connector.Survey{Changed: true}, nil
		case at.End:
			survey.Changed = survey.Changed || info != nil && !at.isOf(info)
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

// vacancy is the split named connector.Vacancy.
type vacancy struct{}

func (vacancy) Name() string                                      { return connector.Vacancy }
func (vacancy) Read([]byte, int, func()) (connector.Chunk, error) { return connector.Chunk{}, nil }
func (vacancy) Position() []byte                                  { return []byte("{}") }
func (vacancy) Remaining() int64                                  { return 0 }
func (vacancy) Close() error                                      { return nil }
