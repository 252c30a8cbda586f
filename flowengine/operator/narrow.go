package operator

import "github.com/weirstream/weir/flowengine/column"

// narrower passes on some of the rows of a batch.
type narrower struct {
	Operator
	kept []int32
	out  Batch
}

// pass hands on the rows of b that are in kept.
func (n *narrower) pass(b *Batch) error {
	if len(n.kept) == 0 {
		return nil
	}
	return n.Process(n.only(b))
}

// passExcept hands on the rows of b that are not in dropped.
func (n *narrower) passExcept(b *Batch, dropped column.Bitmap) error {
	if b = n.except(b, dropped); b.Len == 0 {
		return nil
	}
	return n.Process(b)
}

func (n *narrower) only(b *Batch) *Batch {
	if len(n.kept) == b.Len {
		return b
	}
	n.out.take(b, n.kept)
	return &n.out
}

func (n *narrower) except(b *Batch, dropped column.Bitmap) *Batch {
	if len(dropped) == 0 {
		return b
	}
	n.kept = n.kept[:0]
	for row := range b.Len {
		if !dropped.Has(row) {
			n.kept = append(n.kept, int32(row))
		}
	}
	return n.only(b)
}
