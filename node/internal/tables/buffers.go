package tables

import (
	"sync"

	"github.com/weirstream/weir/node/internal/tablelog"
)

// chunks lends the memory of large writes. Fresh pages would cost a load more than its sorting does.
var chunks sync.Pool

func newChunk() tablelog.Changes {
	if c, ok := chunks.Get().(*tablelog.Changes); ok {
		return (*c)[:0]
	}
	return make(tablelog.Changes, 0, chunkBytes+chunkBytes/16)
}

func freeChunk(c tablelog.Changes) {
	if cap(c) >= chunkBytes && cap(c) <= 2*chunkBytes {
		chunks.Put(&c)
	}
}
