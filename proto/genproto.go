//go:build tools

package proto

// This keeps a recent genproto in go.mod. A library of Pebble's asks for one from before its
// split, which has gRPC's packages too, so that a go.work with Weir in it could not be built.
import _ "google.golang.org/genproto/protobuf/field_mask"
