package state

import "math/bits"

// tailPool is the memory of a table's tails. It grows by blocks, which never move, and
// hands the room that one tail has outgrown to the next that is as long.
type tailPool struct {
	blocks [][]byte
	// current is the block that is being filled. Any after it are empty.
	current int
	// free has the places of outgrown rooms, by their class.
	free [][]place
	// held is the size of the blocks, and used that of the rooms in them. Of those, garbage belong to no tail.
	held, used, garbage int
}

// place is the number of a block, above an offset in it.
type place int

// classOf rounds a size up to one of four steps in each doubling, and numbers that.
func classOf(size int) (class, room int) {
	shift := max(bits.Len(uint(size-1)), 6) - 3
	steps := (size-1)>>shift + 1
	return 4*(shift-3) + steps - 1, steps << shift
}

func (p *tailPool) at(where place, size int) []byte {
	return p.blocks[where>>placeBits][where&placeMask:][:size]
}

// take returns a room for at least so many bytes.
func (p *tailPool) take(size int) (_ place, room int) {
	class, room := classOf(size)
	if class < len(p.free) && len(p.free[class]) > 0 {
		last := len(p.free[class]) - 1
		where := p.free[class][last]
		p.free[class], p.garbage = p.free[class][:last], p.garbage-room
		return where, room
	}
	for p.current < len(p.blocks) && cap(p.blocks[p.current])-len(p.blocks[p.current]) < room {
		p.current++
	}
	if p.current == len(p.blocks) {
		p.addBlock(max(room, p.held/2))
	}
	block := p.blocks[p.current]
	p.blocks[p.current], p.used = block[:len(block)+room], p.used+room
	return place(p.current<<placeBits | len(block)), room
}

func (p *tailPool) addBlock(size int) {
	p.blocks, p.held = append(p.blocks, make([]byte, 0, size)), p.held+size
}

// give takes back a room that has been outgrown.
func (p *tailPool) give(where place, room int) {
	class, _ := classOf(room)
	for len(p.free) <= class {
		p.free = append(p.free, nil)
	}
	p.free[class], p.garbage = append(p.free[class], where), p.garbage+room
}

// reset takes back every room, and keeps the blocks.
func (p *tailPool) reset() {
	for i, block := range p.blocks {
		p.blocks[i] = block[:0]
	}
	for class, places := range p.free {
		p.free[class] = places[:0]
	}
	p.current, p.used, p.garbage = 0, 0, 0
}
