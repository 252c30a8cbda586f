// Package mismatch must fail to compile, at the lines that are marked and no others.
package mismatch

import (
	"context"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine"
)

func mismatches(ctx context.Context, ints flowengine.Steps[int, int], flow *flowengine.Flow[int, int]) {
	texts := ints.Map(strconv.Itoa)
	texts.Map(strings.ToUpper)

	ints.Map(strings.ToUpper)                                              // wrong
	texts.Reduce(func(a, b int) int { return a + b })                      // wrong
	ints.Conditions(flowengine.Match(nil, ints), flowengine.Others(texts)) // wrong
	ints.Parallel(ints, texts)                                             // wrong
	texts.Block(flowengine.Block[int, bool]{})                             // wrong
	ints.CountWindow(2).Close("a window with no aggregate")                // wrong
	flow.Offer(ctx, "one")                                                 // wrong
	flow.Resume(flowengine.Block[int, bool]{}, "yes")                      // wrong
	flow.Subscribe(&flowengine.Feed[string]{}, nil)                        // wrong
}
