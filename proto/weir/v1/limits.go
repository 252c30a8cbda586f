// Package weirv1 is the contract between Weir and its clients, generated from weir.proto.
package weirv1

// The limits that weir.proto states.
const (
	// MaxRowBytes is the size of the rows in one SubmitRequest.
	MaxRowBytes = 32 << 20
	// MaxRefused is the number of refused lines past which a whole request is refused.
	MaxRefused = 1000
	// MaxProducerBytes is the length of a producer's name.
	MaxProducerBytes = 128
	// MaxScriptBytes is the size of a script.
	MaxScriptBytes = 16 << 20
	// DefaultPageSize and MaxPageSize are numbers of runs in a ListRunsResponse.
	DefaultPageSize = 100
	MaxPageSize     = 10_000
)

// Lines returns the request's rows, in whichever form they came.
func (r *SubmitRequest) Lines() []byte {
	if text := r.GetText(); text != "" {
		return []byte(text)
	}
	return r.GetData()
}
