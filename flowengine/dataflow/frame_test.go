package dataflow

import (
	"bufio"
	"bytes"
	"reflect"
	"runtime"
	"testing"

	"github.com/weirstream/weir/flowengine/operator"
)

func frameOf(t testing.TB, b *operator.Batch, watermark int64, endsEpoch bool) []byte {
	var out bytes.Buffer
	w := frameWriter{w: bufio.NewWriter(&out)}
	if err := w.write(b, watermark, endsEpoch); err != nil || w.w.Flush() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readerOf(data []byte) *frameReader {
	return &frameReader{r: bufio.NewReader(bytes.NewReader(data))}
}

func twoRows(value []byte) *operator.Batch {
	b := operator.NewKeyedBatch()
	k := b.Keyed()
	b.Len, k.Hashes.Ints, k.Times.Ints, k.Spaces.Ints = 2, []int64{-1, 2}, []int64{3, -4}, []int64{255, 0}
	k.Keys.AppendText([]byte("key"))
	k.Keys.AppendText(nil)
	k.Values.AppendText(nil)
	k.Values.AppendText(value)
	return &b
}

func TestAFrameComesBackWholeOrNotAtAll(t *testing.T) {
	sent, got := twoRows(bytes.Repeat([]byte("value"), 1<<20)), operator.NewKeyedBatch()
	frame := frameOf(t, sent, operator.NoWatermark, true)
	watermark, endsEpoch, err := readerOf(frame).read(&got)
	if err != nil || watermark != operator.NoWatermark || !endsEpoch || !reflect.DeepEqual(&got, sent) {
		t.Errorf("got %d rows, %d, %t and %v", got.Len, watermark, endsEpoch, err)
	}
	frame = frameOf(t, twoRows([]byte("value")), 0, false)
	for size := range frame {
		if _, _, err := readerOf(frame[:size]).read(&got); err == nil {
			t.Errorf("%d of a frame's %d bytes were taken for one", size, len(frame))
		}
	}
}

func TestAFrameTakesMemoryOnlyAsItsBytesCome(t *testing.T) {
	frame, b := frameOf(t, twoRows(nil), 0, false), operator.NewKeyedBatch()
	le.PutUint32(frame[frameHeaderBytes+2*frameRowBytes-4:], maxFrameBytes)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := readerOf(frame).read(&b)
	if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > 8<<20 {
		t.Errorf("%d bytes took %d, and gave the error %v", len(frame), after.TotalAlloc-before.TotalAlloc, err)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(append(frameOf(f, twoRows([]byte("value")), 7, false), frameOf(f, nil, 8, true)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		in, b := readerOf(data), operator.NewKeyedBatch()
		for {
			watermark, endsEpoch, err := in.read(&b)
			if err != nil {
				return
			}
			frame := frameOf(t, &b, watermark, endsEpoch)
			if !bytes.HasPrefix(data, frame) {
				t.Fatalf("%x was read as %x", data, frame)
			}
			data = data[len(frame):]
		}
	})
}
