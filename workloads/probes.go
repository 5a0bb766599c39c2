package workloads

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const sidecarProbePeriod = time.Second

// probePorts tell the witness which kind of probe has come.
var probePorts = map[Probe]int32{Startup: 8081, Readiness: 8082, Liveness: 8083}

func (c Case) addProbes(main *corev1.Container) {
	fields := map[Probe]**corev1.Probe{
		Startup: &main.StartupProbe, Readiness: &main.ReadinessProbe, Liveness: &main.LivenessProbe,
	}
	for _, kind := range c.Probes() {
		main.Args = append(main.Args, c.ProbeHandler.flag(kind))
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

// addSidecarProbe uses exec, since the pod's ports belong to the main container.
func addSidecarProbe(sidecar *corev1.Container) {
	sidecar.Args = []string{Exec.flag(Startup)}
	sidecar.StartupProbe = &corev1.Probe{
		ProbeHandler:  Exec.action(Startup),
		PeriodSeconds: int32(sidecarProbePeriod / time.Second),
		// On a busy node an exec is slow; that must not kill the sidecar.
		TimeoutSeconds:   10,
		FailureThreshold: 60,
	}
}

// flag has the witness answer probes of this kind.
func (h ProbeHandler) flag(kind Probe) string { return fmt.Sprintf("-%s=%s", kind, h) }

func (h ProbeHandler) action(kind Probe) corev1.ProbeHandler {
	port := probePorts[kind]
	switch h {
	case TCP:
		return corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}
	case GRPC:
		return corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: port}}
	case Exec:
		return corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"/witness", "probe", string(kind)}}}
	default:
		return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromInt32(port)}}
	}
}
