package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/study"
)

// echoTime is how long further signals count as part of the first. One request to stop often arrives
// twice: timeout(1) signals its child and then the whole group, and Slurm both a script and its command.
const echoTime = time.Second

// interruptible returns a context that ends on Ctrl-C, SIGTERM or SIGHUP. Once echoTime has passed,
// another Ctrl-C or SIGTERM ends the process at once.
func interruptible() context.Context {
	stops, hangUps := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Listening for it would undo nohup.
		signal.Notify(hangUps, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		var cause error
		select {
		case <-stops:
		case <-hangUps:
			cause = study.ErrHangUp
		}
		// The same signal may have ended a tee that reads our output, and a line written to it must not cut the saving short.
		signal.Ignore(syscall.SIGPIPE)
		cancel(cause)
		time.Sleep(echoTime)
		signal.Stop(stops)
	}()
	return ctx
}
