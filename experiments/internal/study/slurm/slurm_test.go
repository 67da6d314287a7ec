package slurm

import (
	"errors"
	"strings"
	"testing"
)

func TestDiagnose(t *testing.T) {
	const policy = "Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
	for said, want := range map[string]Failure{
		"QOSMaxSubmitJobPerUserLimit\n" + policy:    QueueFull,
		"AssocGrpSubmitJobsLimit\n" + policy:        QueueFull,
		policy:                                      QueueFull,
		"Resource temporarily unavailable":          QueueFull,
		"QOSMaxWallDurationPerJobLimit\n" + policy:  Refused,
		"Invalid partition name specified":          Refused,
		"Invalid job array specification":           ArrayTooLarge,
		"Zero Bytes were transmitted or received":   Unanswered,
		"Unable to contact slurm controller (send)": Unanswered,
	} {
		if got := Diagnose(errors.New(said)); got != want {
			t.Errorf("%q is failure %d, want %d", said, got, want)
		}
	}
}

func TestOnlyLastingReasonsAreObstacles(t *testing.T) {
	for reason, lasting := range map[string]bool{
		"None": false, "Priority": false, "Resources": false, "Dependency": false, "JobArrayTaskLimit": false, "BeginTime": false,
		"QOSMaxJobsPerUserLimit": false, "AssocGrpCpuLimit": false, "AssocGrpCPURunMinutesLimit": false,
		"AssocGrpCPUMinutesLimit": true, "QOSMaxCpuPerJobLimit": true, "QOSMinGRES": true, "PartitionConfig": true,
		"launch failed requeued held": true, "ReqNodeNotAvail, UnavailableNodes:n[1-4]": true,
	} {
		if task, status, _ := parseStatus("12_3 PENDING " + reason + "\n"); task != "12_3" || (status.Obstacle() != "") != lasting {
			t.Errorf("%s: task %q has the obstacle %q", reason, task, status.Obstacle())
		}
	}
}

func TestDestinations(t *testing.T) {
	t.Setenv("SBATCH_CLUSTERS", "usual")
	for option, want := range map[string]string{"--qos=long": "usual", "--clusters=a,b": "a b", "--cluster=a": "a", "-Ma": "a", "--cluster-constraint=x": "usual"} {
		if got := strings.Join(Destinations([]string{option}), " "); got != want {
			t.Errorf("%s sends jobs to %q, want %q", option, got, want)
		}
	}
}
