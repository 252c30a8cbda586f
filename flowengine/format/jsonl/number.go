package jsonl

import "github.com/weirstream/weir/flowengine/column"

// maxPlainDigits is the most digits that always fit a uint64.
const maxPlainDigits = 19

// plainNumber is a number with no exponent and few digits: digits / 10^scale.
// It is a short cut; what any other spelling means is left to package column.
type plainNumber struct {
	digits   uint64
	scale    int
	negative bool
}

func (n plainNumber) signed() int64 {
	if n.negative {
		return -int64(n.digits)
	}
	return int64(n.digits)
}

// readPlain reads a value, quoted or not, if it is a plain number.
func readPlain(data []byte, value cell) (n plainNumber, ok bool) {
	start, end := int(value.start), int(value.end)
	switch value.kind {
	case natural:
		if end-start > maxPlainDigits {
			return n, false
		}
		return plainNumber{digits: readDigits(data, start, end)}, true
	case plainString:
		start, end = start+1, end-1
	case number:
	default:
		return n, false
	}
	if n.negative = data[start] == '-'; n.negative {
		start++
	}
	point := skipDigits(data, start)
	if point < end {
		if data[point] != '.' || skipDigits(data, point+1) != end {
			return n, false
		}
		n.scale = end - point - 1
	}
	if point == start || point-start+n.scale > maxPlainDigits {
		return n, false
	}
	n.digits = readDigits(data, start, point)
	if n.scale > 0 {
		n.digits = n.digits*column.Pow10(n.scale).Lo + readDigits(data, point+1, end)
	}
	return n, true
}

func (c cell) isShortNatural() bool { return c.kind == natural && c.end-c.start <= 8 }

// appendShortNaturals converts every stride-th cell from i on while they are, and returns the next.
// ints has room for them: a loop that calls nothing keeps all that it needs in registers.
func appendShortNaturals(ints []int64, data []byte, cells []cell, i, stride int) ([]int64, int) {
	n, room := len(ints), ints[:cap(ints)]
	for ; uint(i) < uint(len(cells)) && cells[i].isShortNatural(); i, n = i+stride, n+1 {
		start, end := int(uint32(cells[i].start)), int(uint32(cells[i].end))
		room[n] = int64(readEight(load64(data, start), end-start))
	}
	return room[:n], i
}

// readDigits returns the value of data[start:end], which is 1 to maxPlainDigits digits.
func readDigits(data []byte, start, end int) uint64 {
	first := (end-start-1)&7 + 1
	n := readEight(load64(data, start), first)
	for i := start + first; i < end; i += 8 {
		n = n*1e8 + readEight(load64(data, i), 8)
	}
	return n
}

// readEight returns the value of the 1 to 8 digits that word begins with. It joins
// neighbouring lanes, all at once, three times.
func readEight(word uint64, digits int) uint64 {
	word <<= uint(8-digits) * 8 & 63
	word = (word & 0x0f0f0f0f_0f0f0f0f) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff_00ff00ff) * (100<<16 + 1) >> 16
	return (word & 0x0000ffff_0000ffff) * (10000<<32 + 1) >> 32
}
