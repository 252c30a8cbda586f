package session

import (
	"context"

	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// findPipelines replaces each INSERT that is about a stream or a sink with the streaming table that it stands for.
func (s *session) findPipelines(ctx context.Context, statements []syntax.Statement) {
	changed := map[string]place{}
	for i, node := range statements {
		if in, ok := node.(*syntax.Insert); ok && s.placeOf(ctx, in, changed) == onLeader {
			statements[i] = in.AsPipeline()
		} else if i < len(statements)-1 {
			s.noteChange(ctx, node, changed)
		}
	}
}
