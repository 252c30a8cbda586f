package node

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/plan"
)

// Register returns the Set of some flows and functions, for a Config or a JobConfig, or all that is wrong with them.
func Register(parts ...extension.Part) (set extension.Set, err error) {
	for i, part := range parts {
		if part == nil {
			err = errors.Join(err, fmt.Errorf("flow or function number %d is nil", i+1))
		} else {
			err = errors.Join(err, part.AddTo(&set))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(set.Functions)) {
		err = errors.Join(err, plan.CheckFunctionName(name))
	}
	return set, err
}
