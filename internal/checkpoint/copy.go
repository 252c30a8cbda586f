package checkpoint

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/weirstream/weir/internal/store"
)

// Objects returns a commit's segments and its manifest.
func (c Commit) Objects(s store.Store) (objects []Object, _ error) {
	for _, name := range c.segmentNames(c.Segments.Len()) {
		segment, err := DescribeSegment(s, name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, segment)
	}
	return append(objects, c.Manifest...), nil
}

// Copy writes an object's bytes, which it reads a buffer at a time. It fails if they are not
// those that were stored, but may have written some by then.
func Copy(to io.Writer, from store.Store, object Object, buffer []byte) (err error) {
	o := openObject{Object: object}
	if o.file, err = from.Open(o.Name); err != nil {
		return o.unreadable(err)
	}
	defer func() { err = errors.Join(err, o.file.Close()) }()
	sections, err := o.index()
	if err != nil {
		return err
	}
	var sum uint32
	for at := int64(0); at < o.Size; {
		data := buffer[:min(int64(len(buffer)), o.Size-at)]
		if n, err := o.file.ReadAt(data, at); n < len(data) {
			return o.unreadable(err)
		}
		for rest := data; len(sections) > 0 && len(rest) > 0; {
			s := &sections[0]
			n := min(s.Size, uint64(len(rest)))
			sum, rest = crc32.Update(sum, crc32.IEEETable, rest[:n]), rest[n:]
			if s.Size -= n; s.Size == 0 && sum != s.Sum {
				return o.damaged("a checksum does not match")
			} else if s.Size == 0 {
				sum, sections = 0, sections[1:]
			}
		}
		if _, err := to.Write(data); err != nil {
			return err
		}
		at += int64(len(data))
	}
	return nil
}
