package client_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
)

func TestAWrongTableOrAddressFailsAtOnce(t *testing.T) {
	f := serve(t, &fake{})
	_, err := f.dial(t, client.Options{}).NewWriter(t.Context(), "other", client.WriterOptions{})
	if status.Code(err) != codes.NotFound || err.Error() != "no table other" {
		t.Errorf("got %v", err)
	}
	f.stop()
	c, errs := f.dial(t, client.Options{}), map[string]error{}
	_, errs["NewWriter"] = c.NewWriter(t.Context(), "t", client.WriterOptions{})
	_, errs["Status"] = c.Status(t.Context())
	errs["Run"], errs["Tail"] = c.Run(t.Context(), "SHOW TABLES"), nil
	for _, err := range c.Tail(t.Context(), "t", client.TailOptions{}) {
		errs["Tail"] = err
	}
	for call, err := range errs {
		if !errors.Is(err, client.ErrUnreachable) || err.Error() != "cannot reach Weir at "+f.address+": connection refused" {
			t.Errorf("%s: %v", call, err)
		}
	}
	if _, err := client.Dial("http://127.0.0.1:1", client.Options{}); err == nil {
		t.Error("a URL passed for an address")
	}
}

func TestLeavingTheLoopCancelsAScript(t *testing.T) {
	cancelled := make(chan struct{})
	f := serve(t, &fake{execute: func(r *weirv1.ExecuteRequest, s grpc.ServerStreamingServer[weirv1.ExecuteResponse]) error {
		defer close(cancelled)
		err := s.Send(&weirv1.ExecuteResponse{Part: &weirv1.ExecuteResponse_Rows{Rows: r.Sql}})
		<-s.Context().Done()
		return err
	}})
	for part, err := range f.dial(t, client.Options{}).Execute(t.Context(), "echo") {
		if err != nil || string(part.Rows) != "echo" {
			t.Errorf("got %+v, %v", part, err)
		}
		break
	}
	<-cancelled
}

func TestTailGoesOnFromItsOffsets(t *testing.T) {
	// Each call gives one row of partition 0, and breaks. Partition 1 has only its start.
	f := serve(t, &fake{tail: func(r *weirv1.TailRequest, s grpc.ServerStreamingServer[weirv1.TailResponse]) error {
		next, resumed := r.Offsets[0]
		switch {
		case !resumed:
			return errors.Join(s.Send(&weirv1.TailResponse{NextOffset: 10, TableId: "t1"}), s.Send(&weirv1.TailResponse{Partition: 1, NextOffset: 7, TableId: "t1"}))
		case r.TableId != "t1" || r.Offsets[1] != 7:
			return status.Errorf(codes.Internal, "asked for %v", r)
		case next == 13:
			return status.Error(codes.NotFound, "dropped")
		}
		_ = s.Send(&weirv1.TailResponse{NextOffset: next + 1, Rows: fmt.Sprintln(next), TableId: "t1"})
		return status.Error(codes.Unavailable, "restarting")
	}})
	var got []string
	var cursor client.Cursor
	c := f.dial(t, client.Options{})
	for rows, err := range c.Tail(t.Context(), "t", client.TailOptions{Cursor: &cursor}) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, string(rows.Lines))
		break
	}
	for rows, err := range c.Tail(t.Context(), "t", client.TailOptions{Cursor: &cursor}) {
		if got = append(got, string(rows.Lines)); err != nil {
			got = append(got, err.Error())
		}
	}
	if strings.Join(got, "") != "10\n11\n12\ndropped" || !maps.Equal(cursor.Offsets, map[uint32]uint64{0: 13, 1: 7}) {
		t.Errorf("got %q up to %v", got, cursor)
	}
}
