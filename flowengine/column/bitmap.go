package column

// Bitmap is a set of row numbers. It is only as long as its last member needs,
// so a vector with no NULLs has an empty one and loops can test for that once.
type Bitmap []uint64

// Has reports whether row is in the set.
func (b Bitmap) Has(row int) bool {
	word := uint(row) >> 6
	return word < uint(len(b)) && b[word]&(1<<(uint(row)&63)) != 0
}

// Set adds row to the set.
func (b *Bitmap) Set(row int) {
	for row>>6 >= len(*b) {
		*b = append(*b, 0)
	}
	(*b)[row>>6] |= 1 << (uint(row) & 63)
}

// Union adds every member of other.
func (b *Bitmap) Union(other Bitmap) {
	shared := min(len(*b), len(other))
	for i, word := range other[:shared] {
		(*b)[i] |= word
	}
	*b = append(*b, other[shared:]...)
}

// Truncate removes the rows from n on.
func (b *Bitmap) Truncate(n int) {
	if n>>6 < len(*b) {
		*b = (*b)[:n>>6+1]
		(*b)[n>>6] &= 1<<(uint(n)&63) - 1
	}
	for len(*b) > 0 && (*b)[len(*b)-1] == 0 {
		*b = (*b)[:len(*b)-1]
	}
}
