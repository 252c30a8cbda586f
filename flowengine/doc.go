// Package flowengine runs typed flows of Go functions, in a process or on a Weir cluster.
//
// A flow is a chain of [Steps] that begins with [From] and ends with [Steps.Close]:
//
//	flow, err := flowengine.From[int]().
//		Map(func(n int) int { return n + 2 }).
//		Map(strconv.Itoa).
//		Close("plus_two")
//
// A session is one run through a flow. [Flow.Offer] starts one over some records, and
// [Flow.Open] one that takes records until it is completed. Records travel in batches.
// Several batches may be in a step at once, so its function must be safe to call
// concurrently, but a session's order is kept wherever it shows: in windows, at blocks and
// in the results.
//
// Where a method has a type parameter with only one possible type, such as Buffer's, the
// compiler infers it.
//
// This package owns flows and their sessions. The packages below it are the engine on which
// a cluster runs them, and are not for users. docs/flows.md is the guide.
package flowengine
