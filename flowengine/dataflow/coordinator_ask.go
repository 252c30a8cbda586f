package dataflow

import (
	"context"

	"github.com/weirstream/weir/flowengine/runs"
)

// Reply is the answer to a question, as of a commit.
type Reply struct {
	runs.Answer
	// Read has the committed position of each of the inbox's splits, by name.
	Read map[string][]byte
}

// Ask answers a question about the runs of the pipeline's flow, once the next epoch has
// committed. With hurry, that epoch ends now. It may be called at any time, and fails with
// a passing error when the coordinator is closed.
func (c *Coordinator) Ask(ctx context.Context, q runs.Question, hurry bool) (Reply, error) {
	return Reply{}, nil
}
