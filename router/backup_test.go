package router

import (
	"testing"
	"testing/synctest"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestAStalledClientIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := unlessStalled(func() (int, error) {
			<-t.Context().Done()
			return 1, nil
		})
		if status.Code(err) != codes.Aborted {
			t.Errorf("got %v", err)
		}
	})
}
