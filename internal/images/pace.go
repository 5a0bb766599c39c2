package images

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// pacedWriter holds bytes back until they are due, so that a transfer never
// takes less than its size over the bandwidth.
type pacedWriter struct {
	http.ResponseWriter
	ctx       context.Context
	start     time.Time
	bandwidth int64

	written int64
	err     error
}

// stepsASecond keeps a slow transfer moving, or the runtime would give it up as stalled.
const stepsASecond = 20

func (p *pacedWriter) Write(data []byte) (n int, err error) {
	defer func() { p.err = err }()
	if p.bandwidth <= 0 {
		return p.ResponseWriter.Write(data)
	}
	for step := range slices.Chunk(data, int(p.bandwidth/stepsASecond)+1) {
		p.written += int64(len(step))
		due := p.start.Add(time.Duration(float64(p.written) / float64(p.bandwidth) * float64(time.Second)))
		select {
		case <-time.After(time.Until(due)):
		case <-p.ctx.Done():
			return n, p.ctx.Err()
		}
		sent, err := p.ResponseWriter.Write(step)
		if n += sent; err != nil {
			return n, err
		}
		if err := http.NewResponseController(p.ResponseWriter).Flush(); err != nil {
			return n, err
		}
	}
	return n, nil
}
