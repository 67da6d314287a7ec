package main

import (
	"errors"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

var allowedCores = sync.OnceValues(func() (set unix.CPUSet, err error) {
	err = unix.SchedGetaffinity(0, &set)
	return set, err
})

// useFirstCores holds the process to the cores that peers.py takes. Those of a shared machine differ in speed.
func useFirstCores(n int) error {
	allowed, err := allowedCores()
	if err != nil {
		return err
	}
	var first unix.CPUSet
	for core := 0; first.Count() < min(n, allowed.Count()); core++ {
		if allowed.IsSet(core) {
			first.Set(core)
		}
	}
	threads, err := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		if failed := unix.SchedSetaffinity(id, &first); !errors.Is(failed, unix.ESRCH) { // A thread may have ended.
			err = errors.Join(err, failed)
		}
	}
	return err
}
