package workloads

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/startline/startline/internal/witness"
)

const sidecarProbePeriod = time.Second

func (c Case) addProbes(main *corev1.Container) {
	fields := map[Probe]**corev1.Probe{
		Startup: &main.StartupProbe, Readiness: &main.ReadinessProbe, Liveness: &main.LivenessProbe,
	}
	for _, kind := range c.Probes() {
		main.Args = append(main.Args, fmt.Sprintf("-%s=%s", kind, c.ProbeHandler))
		*fields[kind] = &corev1.Probe{
			ProbeHandler:        c.ProbeHandler.action(kind),
			InitialDelaySeconds: int32(c.ProbeInitialDelay / second),
			PeriodSeconds:       int32(c.ProbePeriod / second),
			TimeoutSeconds:      int32(c.ProbeTimeout / second),
			FailureThreshold:    int32(c.ProbeFailureThreshold),
		}
	}
	if c.WarmUp > 0 {
		main.Args = append(main.Args, "-warm-up="+c.WarmUp.String())
	}
}

func (c Case) probesSidecar() bool {
	return c.Sidecars > 0 && (c.Probe == Startup || c.Probe == AllProbes)
}

// sidecarProbe runs a witness that exits at once, since the pod's ports and
// the witness's socket belong to the main container.
func sidecarProbe() *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{witness.Path, "-run=0s"}}},
		PeriodSeconds: int32(sidecarProbePeriod / time.Second),
		// On a busy node an exec is slow; that must not kill the sidecar.
		TimeoutSeconds:   10,
		FailureThreshold: 60,
	}
}

func (h ProbeHandler) action(kind Probe) corev1.ProbeHandler {
	port := int32(witness.Port(string(kind)))
	switch h {
	case TCP:
		return corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}
	case GRPC:
		return corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: port}}
	case Exec:
		return corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{witness.Path, "probe", string(kind)}}}
	default:
		return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromInt32(port)}}
	}
}
