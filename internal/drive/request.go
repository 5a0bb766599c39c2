package drive

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/startline/startline/internal/observe"
)

const (
	// patience is how long an API server may be away, as it is while it restarts.
	patience  = 30 * time.Second
	pollPause = 50 * time.Millisecond
)

// Persist repeats a request for as long as the API server is away or
// overloaded. The request must be safe to repeat. A refusal is final.
func Persist(ctx context.Context, request func() error) error {
	for giveUp := time.Now().Add(patience); ; {
		err := request()
		if err == nil || !passing(err) || time.Now().After(giveUp) {
			return err
		}
		if err := observe.Sleep(ctx, pollPause); err != nil {
			return err
		}
	}
}

func passing(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return true
	}
	// A starting API server answers Forbidden until it has read its roles.
	return status.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err) ||
		apierrors.IsForbidden(err) && strings.Contains(err.Error(), "not yet ready")
}

func ignore(err error, harmless func(error) bool) error {
	if harmless(err) {
		return nil
	}
	return err
}

var quotedValue = regexp.MustCompile(`(Invalid|Unsupported|Duplicate) value: .*?: `)

// refusal says why an object was refused. A validation error quotes the value
// at fault, which may be a secret, so that is left out.
func refusal(err error) string { return quotedValue.ReplaceAllString(err.Error(), "$1 value: ") }
