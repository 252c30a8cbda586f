package query

import (
	"bytes"
	"slices"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// pageBytes is the size at which a page is full. A page is rows as package rowcodec encodes
// them, or for an UPDATE or a DELETE, keys that each come after their size.
const pageBytes = 512 << 10

// sieve takes a table's rows through a query's pushed stages. Sieves are used again.
type sieve struct {
	of   *Statement
	args taskArguments
	// failed is what keeps it from beginning.
	failed error

	decoder *rowcodec.Decoder
	batch   operator.Batch
	// gathered is the size of the rows in the decoder.
	gathered int
	head     operator.Operator

	passed int64
	best   best
	page   []byte
}

func (t *task) NewSieve() stored.Sieve {
	s, ok := t.sieves.Get().(*sieve)
	if !ok {
		s = t.newSieve()
	}
	s.failed, s.passed, s.page = s.args.load(t), 0, s.page[:0]
	s.best.begin(t.keep)
	return s
}

func (s *Statement) newSieve() *sieve {
	v := &sieve{of: s, best: best{keys: s.order}}
	q := s.plan.Query
	switch {
	case q == nil || q.Table == nil:
		v.decoder, v.head = rowcodec.NewDecoder(nil, nil), sink{take: func(*operator.Batch) error { return errRecipe }}
		return v
	case s.plan.Target != nil && !s.plan.Inserts:
		c := s.newChanger(&v.args)
		v.decoder, v.head = rowcodec.NewDecoder(q.Table.Fields, c.wanted()), sink{take: func(b *operator.Batch) error { return c.keys(&b.Batch, v) }}
		return v
	}
	v.decoder, v.head = rowcodec.NewDecoder(q.Table.Fields, q.Wanted), sink{take: v.write}
	if s.group != nil {
		v.head = s.group.Partial(operator.Env{Next: v.head})
	}
	v.head = counter{v.head, &v.passed}
	for _, stage := range slices.Backward(s.pushed) {
		v.head = streaming(stage, operator.Env{Next: v.head, Reject: refuse, Arguments: &v.args.Arguments})
	}
	return v
}

type counter struct {
	operator.Operator
	rows *int64
}

func (c counter) Process(b *operator.Batch) error {
	*c.rows += int64(b.Len)
	return c.Operator.Process(b)
}

func (s *sieve) write(b *operator.Batch) error {
	for row := range b.Len {
		if s.best.keep > 0 {
			s.best.offer(b.Cols, row)
		} else {
			s.page = rowcodec.Append(s.page, b.Cols, row)
		}
	}
	return nil
}

func (s *sieve) Add(row []byte) (full bool, err error) {
	if err := s.decoder.Add(row); err != nil {
		return false, sqlstate.Of(err, sqlstate.InternalError)
	}
	if s.gathered += len(row); s.decoder.Batch.Len < batchRows && s.gathered < batchBytes {
		return false, nil
	}
	_, err = s.Passed()
	return len(s.page)+len(s.best.bytes) >= pageBytes, err
}

func (s *sieve) Passed() (int64, error) {
	if s.decoder.Batch.Len > 0 && s.failed == nil {
		s.batch.Batch = s.decoder.Batch
		s.failed = s.head.Process(&s.batch)
	}
	s.decoder.Batch.Reset()
	s.gathered = 0
	return s.passed, s.failed
}

func (s *sieve) Page() ([]byte, error) {
	if _, err := s.Passed(); err != nil {
		return nil, err
	} else if err := s.head.Flush(); err != nil {
		return nil, err
	}
	for _, row := range s.best.all() {
		s.page = append(s.page, row...)
	}
	page := bytes.Clone(s.page)
	s.of.sieves.Put(s)
	return page, nil
}
