package leader

import (
	"errors"
	"sync/atomic"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
)

// committer is a checkpoint.Committer in etcd, for one attempt.
type committer struct {
	*Leader
	id       string
	revision int64
	// nextMap, if set, is stored with the next commit.
	nextMap *registry.Map
	// mapRevision is that of the last commit that had a map.
	mapRevision atomic.Int64
	// small, if set, has objects that go with commits.
	small *site.TableStore
}

func (c *committer) Last() (last checkpoint.Commit, err error) {
	last, c.revision, err = c.LastCommit(c.id)
	return last, err
}

func (c *committer) Commit(next checkpoint.Commit) error {
	if err := c.vouch(); err != nil {
		return fault.Passing(err)
	}
	var objects map[string][]byte
	if c.small != nil {
		objects = c.small.Take()
	}
	revision, err := c.term.Commit(c.ctx, c.id, c.revision, next.Encode(), c.nextMap, objects)
	if errors.Is(err, registry.ErrFenced) {
		err = checkpoint.ErrFenced
	} else if err == nil {
		if c.nextMap != nil {
			c.mapRevision.Store(revision)
		}
		c.revision, c.nextMap = revision, nil
	}
	return fault.Passing(err)
}
