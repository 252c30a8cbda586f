package cmd

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// byteSize is a flag such as 4GiB.
type byteSize struct{ bytes, least int64 }

const leastMemory = 32 << 20

func (*byteSize) Type() string { return "size" }

func (b *byteSize) String() string {
	if b.bytes == 0 {
		return ""
	}
	return humanize.IBytes(uint64(b.bytes))
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < uint64(b.least) || size > math.MaxInt64 {
		return fmt.Errorf("give a size of at least %s, such as 512MiB or 4GiB", strings.ReplaceAll(humanize.IBytes(uint64(b.least)), " ", ""))
	}
	b.bytes = int64(size)
	return nil
}

// limitMemory keeps the process within a size, by default most of what its cgroup or
// else its machine has, and returns the part of that which state may take. The rest
// is for a checkpoint's copy of the changes, for rows in flight and for garbage.
func limitMemory(size int64) (stateBytes int64, err error) {
	if size == 0 {
		available, err := memlimit.FromSystem()
		if err != nil {
			return 0, errors.Join(errors.New("cannot tell how much memory there is: set --memory"), err)
		}
		if cgroup, err := memlimit.FromCgroup(); err == nil {
			available = min(available, cgroup)
		}
		size = int64(available / 5 * 4)
	}
	debug.SetMemoryLimit(min(size, debug.SetMemoryLimit(-1)))
	return size / 2, nil
}
