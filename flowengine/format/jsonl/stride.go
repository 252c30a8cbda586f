package jsonl

// stridePortable scans the members of a line for as long as each key is the one that was
// guessed and each value is a string with no escapes or a natural number. That is nearly all
// of the work on most input. It starts after k's value or, if atValue, before it, and returns
// the same three where it stops.
func stridePortable(data []byte, marks marks, row []cell, i int, k *key, atValue bool) (int, *key, bool) {
	for ; ; atValue = false {
		if !atValue {
			guess := k.next
			if guess.length > headBytes || !guess.headMatches(data, i) {
				return i, k, false
			}
			k, i = guess, i+guess.length
		}
		value := cell{start: int32(i)}
		if first := data[i]; first == '"' {
			end := marks.next(i + 1)
			if data[end] != '"' {
				return i, k, true
			}
			i, value.kind = end+1, plainString
		} else if first-'1' < 9 {
			end := skipDigits(data, i+1)
			if data[end] != ',' && data[end] != '}' {
				return i, k, true
			}
			i, value.kind = end, natural
		} else {
			return i, k, true
		}
		value.end = int32(i)
		row[k.slot] = value
	}
}
