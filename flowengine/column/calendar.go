package column

// The conversions count in eras of 400 years that begin on 1 March, which puts
// the leap day last. See Howard Hinnant's "chrono-Compatible Low-Level Date Algorithms".
const (
	daysPerEra    = 146097
	daysUntil1970 = 719468 // from 1 March of the year 0
)

// DaysFromCivil returns the days from 1970-01-01 to a date of the proleptic
// Gregorian calendar. The month is 1 to 12; a day past its end runs into the next.
func DaysFromCivil(y, m, d int) int64 {
	year, month := int64(y), int64(m)-3
	if month < 0 {
		year, month = year-1, month+12
	}
	eraStart := Floor(year, 400)
	year -= eraStart
	dayOfEra := year*365 + year/4 - year/100 + (153*month+2)/5 + int64(d) - 1
	return eraStart/400*daysPerEra + dayOfEra - daysUntil1970
}

// CivilFromDays is the inverse of DaysFromCivil.
func CivilFromDays(days int64) (y, m, d int) {
	days += daysUntil1970
	eraStart := Floor(days, daysPerEra)
	day := int(days - eraStart)
	year := (day - day/1460 + day/36524 - day/146096) / 365
	day -= year*365 + year/4 - year/100
	month := (5*day + 2) / 153
	y, m, d = year+int(eraStart/daysPerEra)*400, month+3, day-(153*month+2)/5+1
	if m > 12 {
		y, m = y+1, m-12
	}
	return y, m, d
}

// monthLength returns the number of days in a month, which is 1 to 12.
func monthLength(y, m int) int {
	return int(DaysFromCivil(y+m/12, m%12+1, 1) - DaysFromCivil(y, m, 1))
}
