package databricks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// courier signs and delivers the driver's calls. The driver's own client would follow a redirect
// with the token, repeat a fetch whose page was lost, and print a line for each status but 200.
type courier struct {
	*endpoint
	retries int
}

// statusError is any answer but 200.
type statusError struct {
	code   int
	reason string
}

func (e statusError) Error() string { return fmt.Sprintf("HTTP %d %s", e.code, e.reason) }

func (c courier) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	// The driver has no option to turn telemetry off, but sends none unless it can read a flag.
	if r.Body == nil || r.Header.Get("Content-Type") != "application/x-thrift" {
		return nil, errors.New("only calls to the warehouse are sent")
	}
	call, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		signed := r.Clone(r.Context())
		signed.Body = io.NopCloser(bytes.NewReader(call))
		if err := c.signer.sign(signed); err != nil {
			return nil, err
		}
		reply, err := c.deliver(signed)
		if err == nil {
			return reply, nil
		}
		if answer, _ := errors.AsType[statusError](err); attempt == c.retries || !mayRepeat(call, answer.code) {
			return nil, err
		}
		if err := sleep(r.Context(), min(retryablehttp.DefaultBackoff(time.Second, 30*time.Second, attempt, reply), time.Minute)); err != nil {
			return nil, err
		}
	}
}

// deliver reads the whole reply, since the driver leaves a session's last one open.
func (c courier) deliver(r *http.Request) (*http.Response, error) {
	reply, err := c.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if code := reply.StatusCode; code != http.StatusOK {
		return reply, statusError{code, cmp.Or(reply.Header.Get("X-Databricks-Reason-Phrase"), reply.Header.Get("X-Thriftserver-Error-Message"), http.StatusText(code))}
	}
	body, err := io.ReadAll(reply.Body)
	reply.Body = io.NopCloser(bytes.NewReader(body))
	return reply, err
}

// mayRepeat reports whether a call that got a status, or 0 for no answer, is safe to send again.
func mayRepeat(call []byte, status int) bool {
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		return true // the call was not taken
	case status != 0 && status < http.StatusInternalServerError:
		return false
	}
	const nameStart = 8 // a Thrift call's name follows its version and the name's length
	name := string(call[min(nameStart, len(call)):min(nameStart+32, len(call))])
	return !strings.HasPrefix(name, "ExecuteStatement") && !strings.HasPrefix(name, "FetchResults")
}
