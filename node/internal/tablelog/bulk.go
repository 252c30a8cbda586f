package tablelog

import (
	"github.com/weirstream/weir/internal/checkpoint"
)

// BulkDir is the tree, below a table's, with the objects that no manifest lists.
const BulkDir = "bulk"

// Bulk returns those of them that a commit needs: its base, and the large changes since.
func (r *Reader) Bulk(c checkpoint.Commit) (objects []checkpoint.Object, _ error) {
	addChanges := func(s *checkpoint.Snapshot, all streams) error {
		for id := range all {
			if err := s.Replay(checkpoint.Address{Operator: changesOperator, Partition: id}, func(r checkpoint.Record) error {
				if r.Table.Space != uploadedSpace || be.Uint64(r.Key) <= c.Floor {
					return nil
				}
				o, err := decodeObject(r.Value)
				objects = append(objects, o)
				return err
			}); err != nil {
				return err
			}
		}
		return nil
	}
	segments, err := r.segmentsAfter(c, c.Floor)
	if err != nil {
		return nil, err
	}
	for _, segment := range segments {
		if err := r.with([]checkpoint.Object{segment.Object}, func(s *checkpoint.Snapshot) error { return addChanges(s, segment.Streams) }); err != nil {
			return nil, err
		}
	}
	err = r.with(c.Manifest, func(s *checkpoint.Snapshot) error {
		pieces, err := readDocument[[]Piece](s, baseOperator)
		if err != nil {
			return err
		}
		for _, piece := range pieces {
			objects = append(objects, piece.Object)
		}
		all, err := readStreams(s)
		if err != nil {
			return err
		}
		return addChanges(s, all)
	})
	return objects, err
}
