package drive

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
)

// CollectWitness records what the witnesses of some pods have logged and the
// evidence lacks. A log that cannot be read leaves its checks inconclusive.
func (s *Session) CollectWitness(ctx context.Context, names []string) error {
	if s.Info.Simulated {
		return nil
	}
	type log struct {
		pod     string
		options corev1.PodLogOptions
	}
	var logs []log
	s.View(func(suite *evidence.Suite) {
		for _, name := range names {
			pod := suite.Pod(name)
			for _, container := range pod.State.Containers {
				if container.ID != "" {
					logs = append(logs, log{name, corev1.PodLogOptions{Container: container.Name}})
				}
				if container.Restarts > 0 {
					logs = append(logs, log{name, corev1.PodLogOptions{Container: container.Name, Previous: true}})
				}
			}
		}
	})
	return Each(ctx, logs, func(ctx context.Context, l log) error {
		lines := s.readWitness(ctx, l.pod, &l.options)
		// A witness's log has at least its start, whatever status the kubelet answered with.
		read := evidence.LogRead{Pod: l.pod, Container: l.options.Container, Lost: len(lines) == 0}
		var wasLost bool
		s.View(func(suite *evidence.Suite) {
			pod := suite.Pod(l.pod)
			lines, wasLost = slices.DeleteFunc(lines, pod.Has), slices.Contains(pod.LostLogs, read.Container)
		})
		if !l.options.Previous && read.Lost != wasLost {
			s.Record(evidence.Record{LogRead: &read})
		}
		for _, line := range lines {
			s.Record(evidence.Record{Witness: &line})
		}
		return context.Cause(ctx)
	})
}

// readWitness waits a little for an empty log: the kubelet can report a
// container running before its process has written a line.
func (s *Session) readWitness(ctx context.Context, pod string, options *corev1.PodLogOptions) []evidence.WitnessLine {
	for giveUp := time.Now().Add(time.Second); ; {
		var text []byte
		err := Persist(ctx, func() (err error) {
			text, err = s.Client.CoreV1().Pods(s.Namespace).GetLogs(pod, options).DoRaw(ctx)
			return err
		})
		if err != nil || len(text) > 0 || options.Previous || time.Now().After(giveUp) || observe.Sleep(ctx, pollPause) != nil {
			return observe.WitnessLines(text, pod, options.Container)
		}
	}
}
