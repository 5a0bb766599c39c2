package images

import (
	"context"
	"net/http"
	"time"
)

// pacedWriter holds each write back until its last byte is due, so that a
// transfer never takes less than its size over the bandwidth.
type pacedWriter struct {
	http.ResponseWriter
	ctx       context.Context
	start     time.Time
	bandwidth int64

	written int64
	err     error
}

func (p *pacedWriter) Write(data []byte) (n int, err error) {
	defer func() { p.err = err }()
	p.written += int64(len(data))
	if p.bandwidth > 0 {
		due := p.start.Add(time.Duration(float64(p.written) / float64(p.bandwidth) * float64(time.Second)))
		select {
		case <-time.After(time.Until(due)):
		case <-p.ctx.Done():
			return 0, p.ctx.Err()
		}
	}
	return p.ResponseWriter.Write(data)
}
