// Package proto holds the gRPC contracts: weir/v1 for clients, and weir/peer/v1
// between nodes. After a change to a .proto file, run go generate here, with buf installed.
package proto

//go:generate buf generate
