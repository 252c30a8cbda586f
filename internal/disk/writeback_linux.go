package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// StartWriteback has the disk begin on what has been written to a file, so that a sync has less to wait for.
func StartWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // A failure shows at the sync.
}
