// Package zone owns the time zones of SQL. It has its own copy of the database that time/tzdata
// embeds, since package time prefers a machine's files to that, and two nodes could then disagree.
package zone

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/column"
)

//go:generate install -m 644 $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var archive string

// Zone is one of the database's. Threads may share it.
type Zone struct{ location func() *time.Location }

type database struct {
	names []string
	// zones are under their names in lower case.
	zones map[string]*Zone
}

var load = sync.OnceValue(func() database {
	files := must(zip.NewReader(strings.NewReader(archive), int64(len(archive))))
	db := database{zones: map[string]*Zone{}}
	for _, file := range files.File {
		db.names = append(db.names, file.Name)
		db.zones[strings.ToLower(file.Name)] = &Zone{sync.OnceValue(func() *time.Location {
			return must(time.LoadLocationFromTZData(file.Name, must(fs.ReadFile(files, file.Name))))
		})}
	}
	return db
})

// must is for reading the archive, which a test reads whole.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Names returns those of all the zones. The caller must not change them.
func Names() []string { return load().names }

// Find returns the zone with a name in any case, or nil.
func Find(name []byte) *Zone {
	var buffer [64]byte
	lower := buffer[:0]
	for _, b := range name[:min(len(name), len(buffer))] {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		lower = append(lower, b)
	}
	return load().zones[string(lower)]
}

func (z *Zone) offset(micros int64) int64 {
	_, seconds := time.UnixMicro(micros).In(z.location()).Zone()
	return int64(seconds) * column.Second
}

// A Clock converts between instants and wall times, all in microseconds. It remembers the offsets of
// days on which they do not change. The zero value is ready for one thread to use.
type Clock struct{ days [512]day }

type day struct {
	zone          *Zone
	start, offset int64
	changes       bool
}

// Offset returns how far a zone's wall time is ahead of UTC at an instant.
func (c *Clock) Offset(z *Zone, instant int64) int64 {
	start := column.Floor(instant, column.Day)
	d := &c.days[uint64(start/column.Day)%uint64(len(c.days))]
	if d.zone != z || d.start != start {
		offset := z.offset(start)
		*d = day{z, start, offset, offset != z.offset(start+column.Day)}
	}
	if d.changes {
		return z.offset(instant)
	}
	return d.offset
}

// Instant returns the one at which a zone shows a wall time. As in PostgreSQL, a time that is skipped
// is read with the offset before the change, and one that is repeated with the offset after it.
func (c *Clock) Instant(z *Zone, wall int64) int64 {
	if after := c.Offset(z, wall+column.Day); c.Offset(z, wall-after) == after {
		return wall - after
	}
	return wall - c.Offset(z, wall-column.Day)
}
