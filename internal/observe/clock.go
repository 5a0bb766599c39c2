package observe

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
)

// ClockOffset bounds how far the clock behind a URL is ahead of the harness's.
//
// A Date header has only whole seconds, but each one bounds the offset, and two
// on either side of the turn of a second bound it to about a round trip.
func ClockOffset(ctx context.Context, client *http.Client, url string) (stat.Interval, error) {
	const pause, sweep = 20 * time.Millisecond, 1.1
	bounds := stat.Interval{Lo: math.Inf(-1), Hi: math.Inf(1)}
	ask := func() error {
		sent, date, received, err := readDate(ctx, client, url)
		bounds.Lo, bounds.Hi = max(bounds.Lo, date.Since(received)), min(bounds.Hi, date.Since(sent)+1)
		if err == nil && bounds.Lo > bounds.Hi {
			err = errors.New("its clock jumped")
		}
		return err
	}
	for end := evidence.Now().Add(sweep); evidence.Now() < end && bounds.Radius() > pause.Seconds(); {
		if err := errors.Join(ask(), Sleep(ctx, pause)); err != nil {
			return bounds, err
		}
	}
	// Around the next turn, ask with no pause.
	untilTurn := 1 - float64(evidence.Now().Add(bounds.Hi).Time().Nanosecond())/1e9
	if err := Sleep(ctx, time.Duration(untilTurn*float64(time.Second))); err != nil {
		return bounds, err
	}
	for end := evidence.Now().Add(2 * bounds.Radius()); evidence.Now() < end; {
		if err := ask(); err != nil {
			return bounds, err
		}
	}
	return bounds, nil
}

func readDate(ctx context.Context, client *http.Client, url string) (sent, date, received evidence.Time, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, 0, 0, err
	}
	sent = evidence.Now()
	response, err := client.Do(request)
	if err != nil {
		return 0, 0, 0, err
	}
	received = evidence.Now()
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		// The Date would be the proxy's.
		return 0, 0, 0, fmt.Errorf("it answered %s", response.Status)
	}
	parsed, err := http.ParseTime(response.Header.Get("Date"))
	return sent, evidence.Time(parsed.UnixNano()), received, err
}
