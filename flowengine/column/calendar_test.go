package column

import (
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	for days := MinTimestamp/Day - 1000; days < MaxTimestamp/Day+1000; days++ {
		wantYear, wantMonth, wantDay := time.Unix(days*86400, 0).UTC().Date()
		y, m, d := CivilFromDays(days)
		if y != wantYear || m != int(wantMonth) || d != wantDay || DaysFromCivil(y, m, d) != days {
			t.Fatalf("day %d is %d-%d-%d, which is day %d", days, y, m, d, DaysFromCivil(y, m, d))
		}
	}
}
