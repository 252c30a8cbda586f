package site_test

import (
	"encoding/json"
	"testing"

	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/rebalance"
)

func TestAMapComesBackAsItWasStored(t *testing.T) {
	m := rebalance.Map{
		Nodes: []string{"a", "b", "c", "spare"}, Owners: []string{"b", "a", "c"},
		Followers: [][]string{{"a", "c"}, nil, {"a"}}, Incoming: []string{"", "new", "new"}, Homes: []string{"gone", "", ""},
	}
	var stored registry.Map
	data, err := json.Marshal(site.Stored(m))
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if got := site.MapOf(stored, 3); err != nil || !got.Equal(m) {
		t.Errorf("%s gives %+v and the error %v", data, got, err)
	}
	if got := site.MapOf(registry.Map{}, 3); !got.Equal(rebalance.NewMap(3)) {
		t.Errorf("no map gives %+v", got)
	}
}
