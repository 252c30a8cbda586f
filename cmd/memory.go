package cmd

import (
	"errors"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// byteSize is a flag such as 4GiB.
type byteSize int64

const leastMemory = 32 << 20

func (*byteSize) Type() string { return "size" }

func (b *byteSize) String() string {
	if *b == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*b))
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < leastMemory || size > math.MaxInt64 {
		return errors.New("give a size of at least 32MiB, such as 512MiB or 4GiB")
	}
	*b = byteSize(size)
	return nil
}

// limitMemory keeps the process within a size, by default most of what its cgroup or
// else its machine has, and returns the part of that which state may take. The rest
// is for a checkpoint's copy of the changes, for rows in flight and for garbage.
func limitMemory(size byteSize) (stateBytes int64, err error) {
	if size == 0 {
		available, err := memlimit.FromSystem()
		if err != nil {
			return 0, errors.Join(errors.New("cannot tell how much memory there is: set --memory"), err)
		}
		if cgroup, err := memlimit.FromCgroup(); err == nil {
			available = min(available, cgroup)
		}
		size = byteSize(available / 5 * 4)
	}
	debug.SetMemoryLimit(min(int64(size), debug.SetMemoryLimit(-1)))
	return int64(size) / 2, nil
}
