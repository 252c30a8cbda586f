package zone

import (
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/column"
)

func TestEveryZoneConvertsThereAndBack(t *testing.T) {
	var clock Clock
	for _, name := range Names() {
		z := Find([]byte(name))
		for instant := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro(); instant < time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro(); instant += 131 * column.Hour {
			wall := instant + clock.Offset(z, instant)
			if back := clock.Instant(z, wall); wall != instant+z.offset(instant) || back < instant || back+z.offset(back) != wall {
				t.Fatalf("%s: %d shows %d, which is read as %d", name, instant, wall, back)
			}
		}
	}
	if len(Names()) < 500 {
		t.Errorf("there are only %d zones", len(Names()))
	}
}
