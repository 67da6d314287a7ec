package slurm

import (
	"fmt"
	"strings"
)

// Task is one element of a job array.
type Task struct {
	Command []string // must save its work on SIGTERM, and go on from there when it is run again
	Log     string   // the file that its output is added to
}

// quote makes any text one word of a shell script.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// supervisor runs the command in "$@". The script opens its own log, because sbatch would read a % or
// a \ in the path as a pattern.
const supervisor = `
exec >>"$log" 2>&1
echo "Slurm job $SLURM_JOB_ID, attempt $((${SLURM_RESTART_COUNT:-0} + 1)), on $SLURMD_NODENAME"

# USR1 warns this shell alone that time is nearly up. TERM reaches the command from Slurm itself, and a
# second one would cut its saving short.
late=
trap 'if [ -z "$late" ]; then late=yes; kill -TERM "$child"; fi' USR1
trap : TERM
"$@" &
child=$!
wait "$child"
status=$?
while kill -0 "$child" 2>/dev/null; do
	wait "$child"
	status=$?
done
if [ -n "$late" ] && [ "$status" -ne 0 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt "$requeues" ]; then
	scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
`

// Script returns the batch script of an array whose tasks are numbered from 0.
// environment holds NAME=value pairs.
func Script(tasks []Task, environment []string, requeues int) string {
	var script strings.Builder
	fmt.Fprintf(&script, "#!/bin/sh\nrequeues=%d\n", requeues)
	for _, variable := range environment {
		script.WriteString("export " + quote(variable) + "\n")
	}
	script.WriteString("case $SLURM_ARRAY_TASK_ID in\n")
	for i, task := range tasks {
		fmt.Fprintf(&script, "%d) log=%s; set --", i, quote(task.Log))
		for _, word := range task.Command {
			script.WriteString(" " + quote(word))
		}
		script.WriteString(" ;;\n")
	}
	return script.String() + "esac\n" + supervisor
}
