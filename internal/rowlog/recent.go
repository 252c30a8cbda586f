package rowlog

import "github.com/weirstream/weir/internal/checkpoint"

// Recent is like Extent, but starts at the last end of a segment that has at least so many
// rows after it, if there is one. That is the same moment in every partition, so their
// lengths say how the latest rows were spread.
func (r *Reader) Recent(rows uint64) (starts, ends []checkpoint.End, err error) {
	err = checkpoint.Read(r.log.Store, r.log.Last, func(c checkpoint.Commit, s *checkpoint.Snapshot) error {
		r.Update(c)
		ends = endsOf(c, r.log.Partitions)
		for i := c.Segments.Len() - 1; i >= 0; i-- {
			end, err := r.shelf.end(c.Segment(i))
			if err != nil {
				return err
			}
			var after uint64
			for id, at := range end.At {
				after += ends[id].Rows() - at.Rows()
			}
			if after >= rows {
				starts = end.At
				return nil
			}
		}
		kept, err := readBoundary(s, r.log.Partitions)
		starts = kept.At
		return err
	})
	return starts, ends, err
}
