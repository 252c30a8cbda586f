package dataflow_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
)

func TestAFollowerThatMissesADeltaStartsAgainUnlessItIsHeld(t *testing.T) {
	for _, held := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			f := holding(t, 20_000, plenty, plenty)
			follower := f.hosts[1]
			follower.copies.Follow(everyPartition())
			synctest.Wait()
			whole, at := follower.read.Swap(0), follower.copies.Progress(nil).Epoch
			if follower.deaf.Store(true); held {
				f.coordinator.Hold(at)
			}
			// So much garbage has everything merged.
			for i := range 2 * 8 {
				f.a.send(0, keys(20_000)[i%2*10_000:][:10_000]...)
				pass(time.Second)
			}
			last, err := f.Last()
			must(t, err)
			if merged := slices.ContainsFunc(last.Manifest, func(o checkpoint.Object) bool { return o.First <= at && at < o.Last }); merged == held {
				t.Fatalf("with held %t at epoch %d, the manifest is %v", held, at, last.Manifest)
			}
			follower.copies.Update(last)
			synctest.Wait()
			p, spared := follower.copies.Progress(everyPartition()), checkpoint.Size(last.Manifest)-follower.read.Load()
			if !p.Ready || p.Epoch != last.Epoch || spared > whole/2 != held {
				t.Errorf("with held %t, the follower is at %+v of epoch %d, and was spared %d bytes of %d", held, p, last.Epoch, spared, whole)
			}
			f.allOn(1)
			f.expectGroups(0, 0, 0, 0, 0, 0, 0, 0, 20_000)
		})
	}
}

// The pipeline that is followed is idle, so no commit wakes its copies.
func TestCopiesYieldMemoryToPipelinesAndComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := holding(t, 20_000, plenty).hosts[0].used() * 3 / 2
		follower := holding(t, 20_000, plenty, limit).hosts[1]
		follower.copies.Follow(everyPartition())
		if pass(time.Minute); !follower.copies.Progress(everyPartition()).Ready {
			t.Fatal("the copies were not made")
		}

		other := newRig(t, perMinute+" GROUP BY k")
		other.config.Budget = follower.budget
		other.a.send(0, keys(20_000)...)
		other.b.end()
		other.start()
		pass(2 * time.Second)
		if p := follower.copies.Progress(everyPartition()); p.Ready || !strings.Contains(p.Trouble, "memory") || follower.used() > limit || other.Status().In != 20_000 {
			t.Errorf("after %d rows, %d bytes of %d are used, and the copies are at %+v", other.Status().In, follower.used(), limit, p)
		}
		other.finish()
		pass(2 * time.Second)
		if p := follower.copies.Progress(everyPartition()); !p.Ready || p.Trouble != "" {
			t.Errorf("with the memory free again, the copies are at %+v", p)
		}
	})
}

func TestStateThatNobodyWantsLingersAndIsFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := holding(t, 1000, plenty, plenty)
		owner, follower := f.hosts[0], f.hosts[1]
		follower.copies.Follow(everyPartition())
		synctest.Wait()
		follower.copies.Follow(nil)
		f.stop()
		if pass(9 * time.Second); follower.used() == 0 {
			t.Error("the copies went before a worker could take them")
		}
		if pass(2 * time.Second); follower.used() != 0 {
			t.Errorf("the copies still take %d bytes", follower.used())
		}
		if f.allOn(0); owner.read.Load() == 0 {
			t.Error("what the worker left was still there")
		}
		f.expectGroups(1000)
	})
}

func TestACopyThatDoesNotFitIsNotMadeOverAndOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := holding(t, 20_000, plenty, 1000)
		follower := f.hosts[1]
		follower.copies.Follow(everyPartition()[:1])
		synctest.Wait()
		follower.read.Store(0)
		pass(30 * time.Second)
		if p := follower.copies.Progress(everyPartition()[:1]); p.Ready || !strings.Contains(p.Trouble, "memory") || follower.used() > 0 || follower.read.Load() > 0 {
			t.Errorf("the copy is at %+v, takes %d bytes, and has read %d more", p, follower.used(), follower.read.Load())
		}
	})
}
