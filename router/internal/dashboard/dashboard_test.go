package dashboard

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/weirstream/weir/partition/registry"
)

func wantJSON[T rows | mapsReply](t *testing.T, value T, want string) {
	t.Helper()
	if got, err := json.Marshal(value); err != nil || string(got) != want {
		t.Errorf("got  %s (%v)\nwant %s", got, err, want)
	}
}

func TestOnlyMapsThatHaveChangedAreSent(t *testing.T) {
	state := registry.NewMap([]string{"a", "b"}, []string{"a", "a", "b", "a"})
	state.Incoming, state.Followers, state.Revision = map[string][]int{"c": {3}}, map[string][]int{"b": {0, 1}}, 5
	stored := registry.NewMap([]string{"a"}, []string{"a", "a"})
	stored.Ranges, stored.Revision = []registry.Range{{ID: 7}, {ID: 2}}, 9
	v := &registry.View{
		Revision: 9, Changed: 9, Maps: map[string]registry.Map{"p": state, "r": stored},
		Definitions: map[string]registry.Definition{"t": {Name: "T", ID: "p", Streaming: true, Rows: "r", Revision: 4}},
	}
	const shares = `,"shares":[{"node":"a","owns":[0,1,2]},{"node":"b","owns":[2],"follows":[0,1]},{"node":"c","incoming":[3]}]`
	const all = `{"revision":9,"maps":[{"id":"p","name":"T","kind":"state"` + shares +
		`},{"id":"r","name":"T","kind":"stored","shares":[{"node":"a","owns":[2,5]}]}]}`
	wantJSON(t, mapsSince(v, 0), all)
	wantJSON(t, mapsSince(v, 5), strings.Replace(all, shares, "", 1))
	wantJSON(t, mapsSince(v, 10), all)
}

func TestCellsKeepTheirTextAndRowsTheLatest(t *testing.T) {
	var r rows
	for _, lines := range []string{
		"{\"a\":1}\n{\"a\":2}\n",
		`{"a":9007199254740993,"a":0.10,"b":null,"c":"null","w":{"start":"x"},"d":"\u003c` + "\xff\"}\n",
		`{"long":"x` + strings.Repeat("é", cellBytes) + "\"}\n",
	} {
		if err := r.add(lines, 3); err != nil {
			t.Fatal(err)
		}
	}
	wantJSON(t, r, `{"count":4,"rows":[["2"],["9007199254740993","0.10",null,"null","{\"start\":\"x\"}","<�"],["x`+strings.Repeat("é", cellBytes/2-1)+`…"]]}`)
	if r.add(`{"a":`, 1) == nil {
		t.Error("half a row was taken")
	}
}
