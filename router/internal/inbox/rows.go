package inbox

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Rows checks a request's commands, and returns each as a line of JSON, with the name of its run.
func Rows(request *weirv1.SendCommandsRequest, places Places) (lines []byte, names []*weirv1.RunName, _ error) {
	seed := rand.Text()
	if request.Producer != "" {
		seed = fmt.Sprintf("%s/%d", request.Producer, request.Sequence)
	}
	var out bytes.Buffer
	encoder := jsontext.NewEncoder(&out)
	for i, c := range request.Commands {
		row := Row(c)
		if row.Action == runs.Offer && row.Run == "" {
			row.Run = runID(seed, i)
		}
		err := row.Check()
		if err == nil {
			row.Step, err = places.step(row)
		}
		if err == nil {
			err = json.MarshalEncode(encoder, &row)
		}
		if err != nil {
			return nil, nil, Refuse(i+1, err.Error())
		}
		if out.Len() > weirv1.MaxRowBytes {
			return nil, nil, status.Errorf(codes.InvalidArgument, "only the first %d commands fit the limit of %d MiB, so none was stored: send them in smaller requests", i, weirv1.MaxRowBytes>>20)
		}
		names = append(names, &weirv1.RunName{Key: row.Key, Run: row.Run})
	}
	return out.Bytes(), names, nil
}

// NewRunID returns an id that no run has.
func NewRunID() string { return runID(rand.Text(), 0) }

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz")

// runID must never change: a retry may reach a server of another version.
func runID(seed string, index int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", seed, index))
	return idEncoding.EncodeToString(sum[:10])
}
