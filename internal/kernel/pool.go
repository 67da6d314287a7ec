package kernel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle thread looks for work before it sleeps. It bridges the serial steps
// between the parallel ones of a training step, since waking a thread takes tens of microseconds.
const spinTime = 150 * time.Microsecond

// Job is work in independent parts.
type Job interface {
	// Run does part i. Within one call of Do, no two parts run at once with the same worker.
	Run(worker, i int)
}

// pool is a fixed number of threads: the caller of Do, which is worker 0, and the helpers.
type pool struct {
	helpers []*sleeper // started by the first job
	caller  *sleeper
	threads int
	spin    time.Duration
	busy    atomic.Bool
	closed  atomic.Bool
	failure atomic.Pointer[any] // the first panic of the job

	job   Job
	parts int64
	// A thread that takes a ticket may read job and parts, which cannot change until it is done.
	tickets atomic.Int64
	_       [2 * cacheLine]byte
	pending atomic.Int64
}

var shared atomic.Pointer[pool]

func init() { SetThreads(0) }

// SetThreads sets the number of threads that share a job; below 1, it is GOMAXPROCS. No job may be
// running.
func SetThreads(n int) {
	cores := runtime.GOMAXPROCS(0)
	if n < 1 {
		n = cores
	}
	p := &pool{threads: n, caller: newSleeper()}
	if n <= cores { // Otherwise a spinning thread would keep a working one off its core.
		p.spin = spinTime
	}
	if old := shared.Swap(p); old != nil {
		old.closed.Store(true)
		for _, h := range old.helpers {
			h.wake()
		}
	}
}

// Threads returns the number of threads that share a job.
func Threads() int { return shared.Load().threads }

// available returns the number of threads that a job started now can expect.
func available() int {
	if p := shared.Load(); !p.busy.Load() {
		return p.threads
	}
	return 1
}

type funcJob func(worker, i int)

func (f funcJob) Run(worker, i int) { f(worker, i) }

// For is Do for a function. It allocates nothing if f is made once and kept.
func For(n int, f func(worker, i int)) { Do(n, funcJob(f)) }

// Do runs parts 0 to n−1 of a job, each on the next free thread, with worker < Threads(). While the
// threads have another job, as in a nested or concurrent call, the caller runs all parts itself as
// worker 0. A panic in a part reaches the caller.
func Do(n int, job Job) {
	p := shared.Load()
	if n <= 1 || p.threads == 1 || !p.busy.CompareAndSwap(false, true) {
		for i := range n {
			job.Run(0, i)
		}
		return
	}
	for len(p.helpers) < p.threads-1 {
		h := newSleeper()
		p.helpers = append(p.helpers, h)
		go p.help(len(p.helpers), h)
	}
	p.job, p.parts = job, int64(n)
	p.pending.Store(p.parts)
	p.tickets.Store(p.parts)
	for _, h := range p.helpers[:min(n, p.threads)-1] {
		h.wake()
	}
	p.work(0)
	p.caller.await(p.spin, func() bool { return p.pending.Load() == 0 })
	p.job = nil
	failure := p.failure.Swap(nil)
	p.busy.Store(false)
	if failure != nil {
		panic(*failure)
	}
}

func (p *pool) help(worker int, s *sleeper) {
	for !p.closed.Load() {
		s.await(p.spin, func() bool { return p.tickets.Load() > 0 || p.closed.Load() })
		p.work(worker)
	}
}

// work runs parts until none is left. Nobody waits for a thread that holds no ticket, so a helper
// that the system has put aside delays nothing.
func (p *pool) work(worker int) {
	for {
		ticket := p.tickets.Load()
		if ticket == 0 {
			return
		}
		if p.tickets.CompareAndSwap(ticket, ticket-1) {
			p.runPart(worker, int(p.parts-ticket))
		}
	}
}

func (p *pool) runPart(worker, i int) {
	defer func() {
		if r := recover(); r != nil {
			failure := r
			p.failure.CompareAndSwap(nil, &failure)
		}
		if p.pending.Add(-1) == 0 {
			p.caller.wake()
		}
	}()
	p.job.Run(worker, i)
}

// sleeper lets one goroutine wait for a condition, spinning at first.
type sleeper struct {
	asleep atomic.Bool
	alarm  chan struct{}
}

func newSleeper() *sleeper { return &sleeper{alarm: make(chan struct{}, 1)} }

// await returns once ready holds. Whoever makes it hold must then call wake.
func (s *sleeper) await(spin time.Duration, ready func() bool) {
	const pollsPerClockReading = 256
	for !ready() {
		for start := time.Now(); time.Since(start) < spin; {
			for range pollsPerClockReading {
				if ready() {
					return
				}
			}
		}
		s.asleep.Store(true)
		if !ready() || !s.asleep.CompareAndSwap(true, false) {
			<-s.alarm
		}
	}
}

func (s *sleeper) wake() {
	if s.asleep.Load() && s.asleep.CompareAndSwap(true, false) {
		s.alarm <- struct{}{}
	}
}
