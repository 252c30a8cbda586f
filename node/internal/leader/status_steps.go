package leader

import (
	"strings"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// addDetail gives a pipeline its statement and its steps. One that cannot be planned has none, and its error says why.
func (l *Leader) addDetail(to *weirv1.Pipeline, v *registry.View, s dataflow.Status) {
	planned, err := l.Catalog(v)
	if err != nil {
		return
	}
	p := planned.Pipeline(to.Name)
	to.Sql = validText(p.SQL(catalog.WithoutSecrets))
	places := map[*plan.Step]uint32{}
	var add func(*plan.Step) uint32
	add = func(step *plan.Step) uint32 {
		if place, ok := places[step]; ok {
			return place
		}
		traffic := s.Traffic.Steps[step.ID]
		if step.Role == plan.Sink {
			traffic = dataflow.StepTraffic{Rows: s.Out - s.Before.Out, Rate: s.Traffic.OutRate}
		}
		described := &weirv1.Step{
			Role: string(step.Role), Text: validText(step.Text + step.Remark),
			Rows: uint64(traffic.Rows), Rate: traffic.Rate, BackPressure: traffic.BackPressure, StateBytes: uint64(traffic.StateBytes),
		}
		for _, input := range step.Inputs {
			described.Inputs = append(described.Inputs, add(input))
		}
		places[step], to.Steps = uint32(len(to.Steps)), append(to.Steps, described)
		return places[step]
	}
	add(p.Graph())
}

// validText returns what protobuf takes as a string.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
