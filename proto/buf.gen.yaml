version: v2
# go tool would ignore GOFLAGS, and compile the standard library a second time.
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: .
    opt: paths=source_relative
  - local: [go, run, google.golang.org/grpc/cmd/protoc-gen-go-grpc]
    out: .
    opt: paths=source_relative
