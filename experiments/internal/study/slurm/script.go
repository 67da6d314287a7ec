package slurm

import (
	"fmt"
	"os"
	"strings"
)

// Task is one element of a job array.
type Task struct {
	Command     []string // must save its work on SIGTERM, and go on from there when it is run again
	Environment []string // NAME=value pairs
	Log         string   // the file that its output is added to
	// Claim names a file that must not exist yet. If the task is queued more than once, as when sbatch
	// times out and is called again, the first copy to start makes the file, and the others do nothing.
	Claim string
}

// Claimant returns the number of the task that has made a claim file, or "".
func Claimant(claim string) string {
	number, _ := os.ReadFile(claim) // No file means no claim.
	return strings.TrimSpace(string(number))
}

// quote makes any text one word of a shell script.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// supervisor runs the command in "$@". The script opens its own log, because sbatch would read a % or
// a \ in the path as a pattern.
const supervisor = `
task=$SLURM_JOB_ID
if [ -n "$SLURM_ARRAY_JOB_ID" ]; then
	task=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
fi
# With set -C, only one writer can make the file. A task that was requeued finds its own number there.
(set -C && echo "$task" >"$claim") 2>/dev/null
claimant=$(cat "$claim") || exit 1
[ "$claimant" = "$task" ] || exit 0

exec >>"$log" 2>&1
echo "Slurm job $SLURM_JOB_ID, attempt $((${SLURM_RESTART_COUNT:-0} + 1)), on $SLURMD_NODENAME"

# USR1 warns that time is nearly up. It reaches this shell alone, and under proctrack/cgroup so does TERM.
# The command is told once, since a later TERM would cut its saving short.
child= late= told=
stop() {
	[ -n "$told" ] || kill -TERM "$child" 2>/dev/null
	told=yes
}
trap 'late=yes; stop' USR1
trap stop TERM INT HUP
"$@" &
child=$!
[ -z "$told" ] || kill -TERM "$child"
wait "$child"
status=$?
while kill -0 "$child" 2>/dev/null; do
	wait "$child"
	status=$?
done
if [ -n "$late" ] && [ "$status" -ne 0 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt "$requeues" ]; then
	unset SLURM_CLUSTERS
	scontrol requeue "$task" || { sleep 5 && scontrol requeue "$task"; }
fi
exit "$status"
`

// Script returns the batch script of an array whose tasks are numbered from 0.
func Script(tasks []Task, requeues int) string {
	var script strings.Builder
	fmt.Fprintf(&script, "#!/bin/sh\nrequeues=%d\ncase ${SLURM_ARRAY_TASK_ID:-0} in\n", requeues)
	for i, task := range tasks {
		fmt.Fprintf(&script, "%d) log=%s; claim=%s; ", i, quote(task.Log), quote(task.Claim))
		for _, variable := range task.Environment {
			script.WriteString("export " + quote(variable) + "; ")
		}
		script.WriteString("set --")
		for _, word := range task.Command {
			script.WriteString(" " + quote(word))
		}
		script.WriteString(" ;;\n")
	}
	return script.String() + "esac\n" + supervisor
}
