package plan

import (
	"fmt"

	"github.com/weirstream/weir/flowengine/operator"
)

const openWindows = "open windows, bounded by the watermark"

func (op group) state() string {
	if op.Updating {
		return "all groups, for ever, so it is unbounded"
	}
	return openWindows
}

func (op join) state() string {
	switch {
	case op.Windowed:
		return openWindows
	case op.Interval != nil:
		return fmt.Sprintf("recent rows, bounded by the interval: %s and %s behind the watermark", span(max(op.Keeps(0), 0)), span(max(op.Keeps(1), 0)))
	case op.TTL > 0:
		return "recent rows, bounded by 'state.ttl'"
	default:
		return "all rows, for ever, so it is unbounded"
	}
}

func (op rank) state() string {
	switch {
	case op.Kind == operator.InWindow:
		return openWindows
	case op.Kind == operator.Updating:
		return "the top rows of all keys, for ever, so it is unbounded"
	case op.TTL > 0:
		return "recent keys, bounded by 'state.ttl'"
	default:
		return "all keys, for ever, so it is unbounded"
	}
}

func (changes) state() string { return "the last result of all keys, for ever, so it is unbounded" }
