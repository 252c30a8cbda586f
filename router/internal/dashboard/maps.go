package dashboard

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/weirstream/weir/partition/registry"
)

// mapsPatience is how long a request waits for a change. Proxies commonly allow a minute.
const mapsPatience = 20 * time.Second

type mapsReply struct {
	Revision int64 `json:"revision"`
	// Maps lists them all, by name.
	Maps []tableMap `json:"maps"`
}

type tableMap struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Kind is "state" for a pipeline's, "log" for a grpc table's rows, "stored" or "index".
	Kind string `json:"kind"`
	// Shares is left out if the caller has them already.
	Shares []share `json:"shares,omitzero"`
}

// share is the partitions that a node has to do with.
type share struct {
	Node     string `json:"node"`
	Owns     gaps   `json:"owns,omitempty"`
	Follows  gaps   `json:"follows,omitempty"`
	Incoming gaps   `json:"incoming,omitempty"`
}

// gaps lists rising numbers, each as its distance from the one before, which is mostly one digit.
type gaps []int

// gapsOf numbers a map's partitions as SHOW PARTITIONS does, so a split moves no other.
func gapsOf(m registry.Map, indexes []int) gaps {
	numbers := slices.Clone(indexes)
	for at, i := range indexes {
		if i < len(m.Ranges) {
			numbers[at] = int(m.Ranges[i].ID)
		}
	}
	slices.Sort(numbers)
	for i := len(numbers) - 1; i > 0; i-- {
		numbers[i] -= numbers[i-1]
	}
	return numbers
}

// maps waits until the cluster has changed since a revision, and gives the maps that have.
func (a API) maps(w http.ResponseWriter, r *http.Request) {
	since, _ := strconv.ParseInt(r.URL.Query().Get("since"), 10, 64) // With none, it gives all.
	ctx, cancel := context.WithTimeout(r.Context(), mapsPatience)
	defer cancel()
	v, _ := a.Mirror.Until(ctx, func(v *registry.View) bool { return v.Changed > since }) // No change is an answer too.
	reply(w, mapsSince(v, since))
}

func mapsSince(v *registry.View, since int64) mapsReply {
	if since > v.Revision {
		since = 0 // The caller has it from another cluster, or from a mirror that is ahead of this one.
	}
	body := mapsReply{Revision: v.Changed}
	for _, name := range slices.Sorted(maps.Keys(v.Definitions)) {
		d := v.Definitions[name]
		for _, id := range d.IDs() {
			described := tableMap{ID: id, Name: d.Name, Kind: kindOf(d, id)}
			if m := v.Maps[id]; max(d.Revision, m.Revision) > since {
				described.Shares = sharesOf(m)
			}
			body.Maps = append(body.Maps, described)
		}
	}
	return body
}

func kindOf(d registry.Definition, id string) string {
	switch {
	case id == d.Rows && d.On != "":
		return "index"
	case id == d.Rows:
		return "stored"
	case d.Log != nil && id == d.Log.ID:
		return "log"
	default:
		return "state"
	}
}

// sharesOf is never nil.
func sharesOf(m registry.Map) []share {
	owned := map[string][]int{}
	for i, owner := range m.Owners {
		owned[m.Nodes[owner]] = append(owned[m.Nodes[owner]], i)
	}
	involved := maps.Clone(owned)
	maps.Copy(involved, m.Followers)
	maps.Copy(involved, m.Incoming)
	shares := make([]share, 0, len(involved))
	for _, node := range slices.Sorted(maps.Keys(involved)) {
		shares = append(shares, share{node, gapsOf(m, owned[node]), gapsOf(m, m.Followers[node]), gapsOf(m, m.Incoming[node])})
	}
	return shares
}
