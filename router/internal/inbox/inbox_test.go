package inbox

import (
	"cmp"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

type command = weirv1.Command

var approval = Places{Steps: []string{"price"}, Blocks: []string{"manager"}}

func TestAWrongCommandIsRefusedByItsNumber(t *testing.T) {
	for _, c := range []struct {
		command *command
		places  *Places
		want    string
	}{
		{&command{Key: "k"}, nil, `no action ""`},
		{&command{Action: "feed", Key: "k"}, nil, `no action "feed"`},
		{&command{Action: "offer"}, nil, "the key is empty"},
		{&command{Action: "add", Key: "k"}, nil, "add needs the id of a run"},
		{&command{Action: "complete", Key: "k"}, nil, "complete needs the id of a run"},
		{&command{Action: "offer", Key: "k", Run: runs.FedRun}, nil, `the id "table" is kept`},
		{&command{Action: "offer", Key: "k", Id: "1"}, nil, "offer takes no id"},
		{&command{Action: "cancel", Key: "k", Payload: "1"}, nil, "cancel takes no payload"},
		{&command{Action: "offer", Key: strings.Repeat("k", runs.MaxName+1)}, nil, "the key has 1025 bytes"},
		{&command{Action: "offer", Key: "\xff"}, nil, "the key is not UTF-8"},
		{&command{Action: "offer", Key: "k", Payload: strings.Repeat(" ", runs.MaxPayload+1)}, nil, "the payload has 4194305 bytes"},
		{&command{Action: "offer", Key: "k", Step: "prise"}, nil, `no named step "prise": did you mean price?`},
		{&command{Action: "resume", Key: "k", Step: "price"}, nil, `no block "price": the flow has manager`},
		{&command{Action: "resume", Key: "k"}, &Places{}, "the flow has no block"},
		{&command{Action: "resume", Key: "k"}, &Places{Blocks: []string{"a", "b"}}, "say which block to resume: the flow has a, b"},
	} {
		request := &weirv1.SendCommandsRequest{Commands: []*command{{Action: "offer", Key: "k"}, c.command}}
		_, _, err := Rows(request, *cmp.Or(c.places, &approval))
		if number, reason := Refused(err); number != 2 || !strings.HasPrefix(reason, c.want) {
			t.Errorf("got %v, want command 2: %s", err, c.want)
		}
	}
}

func TestRowsAreLinesThatARetryRepeats(t *testing.T) {
	request := &weirv1.SendCommandsRequest{Producer: "p", Sequence: 1, Commands: []*command{
		{Action: "offer", Key: "k", Payload: "1\n2"}, {Action: "offer", Key: "k", Run: "mine", Step: "price"}, {Action: "resume", Key: "k", Record: "r", Id: "i"},
	}}
	const want = `{"key":"k","run":"0p7avwmmwz9m4emz","action":"offer","payload":"1\n2"}
{"key":"k","run":"mine","action":"offer","step":"price"}
{"key":"k","action":"resume","step":"manager","record":"r","id":"i"}
`
	if lines, names, err := Rows(request, approval); err != nil || string(lines) != want || names[1].Run != "mine" || names[2].Run != "" {
		t.Errorf("got %s, %v, %v", lines, names, err)
	}
}

func TestNoTwoOffersShareAnID(t *testing.T) {
	seen := map[string]bool{}
	for _, request := range []*weirv1.SendCommandsRequest{{}, {}, {Producer: "p", Sequence: 1}, {Producer: "p", Sequence: 2}, {Producer: "p/1", Sequence: 1}} {
		request.Commands = []*command{{Action: "offer", Key: "k"}, {Action: "offer", Key: "k"}}
		_, names, _ := Rows(request, approval)
		for _, name := range names {
			seen[name.Run] = true
		}
	}
	if len(seen) != 10 {
		t.Errorf("ten offers have the ids %v", seen)
	}
}
