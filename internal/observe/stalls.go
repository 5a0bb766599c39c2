package observe

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/startline/startline/evidence"
)

// timeSlice is about how long Linux lets a task run while another waits.
const timeSlice = 4 * time.Millisecond

// Stalls looks after each nap, until ctx ends, whether a task would wait noticeably
// for the CPU, and reports how late the harness wakes, and the run queue's length in time
// slices. The scheduler favours a sleeper like the harness, so
// its own lateness alone says too little of a busy kubelet's.
func Stalls(ctx context.Context, nap time.Duration, report func(evidence.Stall)) {
	queue := openRunQueue()
	defer queue.load.Close()
	for ctx.Err() == nil {
		asleep := time.Now()
		time.Sleep(nap)
		if late, queued := time.Since(asleep)-nap, queue.wait(); max(late, queued) > timeSlice && ctx.Err() == nil {
			report(evidence.Stall{Seconds: late.Round(time.Millisecond).Seconds(), Queue: queued.Seconds()})
		}
	}
}

// runQueue is that of the whole machine. Only Linux shows it; elsewhere it reads as empty.
type runQueue struct {
	load *os.File
	cpus int
}

func openRunQueue() runQueue {
	load, _ := os.Open("/proc/loadavg")
	times, _ := os.ReadFile("/proc/stat")
	return runQueue{load, max(1, bytes.Count(times, []byte("\ncpu")))}
}

func (q runQueue) wait() time.Duration {
	var line [64]byte
	n, _ := q.load.ReadAt(line[:], 0)
	var average float64
	var runnable int
	_, _ = fmt.Sscanf(string(line[:n]), "%f %f %f %d/", &average, &average, &average, &runnable)
	// The reader is one of them.
	return time.Duration(runnable-1) * timeSlice / time.Duration(q.cpus)
}
