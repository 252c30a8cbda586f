package plan

import (
	"log/slog"
	"runtime/debug"

	"github.com/weirstream/weir/internal/sqlstate"
)

// containFault turns a panic into an error, when it is deferred. Planning changes nothing
// that is shared, so one statement need not take down a node and its pipelines.
func containFault(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("the planner failed", "cause", cause, "stack", string(debug.Stack()))
		*err = sqlstate.Errorf(sqlstate.InternalError, "a fault in Weir kept it from planning this statement, and its log has the place: %v", cause)
	}
}
