package databricks

import (
	"cmp"
	"database/sql/driver"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	dbsql "github.com/databricks/databricks-sql-go"
)

// endpoint is one warehouse's address and the way to it.
type endpoint struct {
	host      *url.URL
	path      string
	transport *http.Transport
	signer    *signer
}

func newEndpoint(s settings) (*endpoint, error) {
	host, err := parseHost(s.host)
	if err != nil {
		return nil, err
	}
	e := &endpoint{host: host, path: "/" + strings.TrimPrefix(s.httpPath, "/"), transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}}
	e.signer = newSigner(s, host.String(), e)
	return e, nil
}

func (e *endpoint) Location() string { return e.signer.redact(e.host.String() + e.path) }

func port(u *url.URL) string {
	if u.Scheme == "http" {
		return cmp.Or(u.Port(), "80")
	}
	return cmp.Or(u.Port(), "443")
}

func (e *endpoint) connector(catalog string, retries int) (driver.Connector, error) {
	number, err := strconv.Atoi(port(e.host))
	if err != nil {
		return nil, err
	}
	return dbsql.NewConnector(
		dbsql.WithServerHostname(strings.TrimSuffix(e.host.String(), ":"+e.host.Port())),
		dbsql.WithPort(number),
		dbsql.WithHTTPPath(e.path),
		dbsql.WithAuthenticator(e.signer),
		dbsql.WithTransport(e),
		dbsql.WithRetries(retries, time.Second, 30*time.Second),
		dbsql.WithInitialNamespace(catalog, ""),
		// Without ANSI mode a bad cast gives NULL instead of an error.
		dbsql.WithSessionParams(map[string]string{"timezone": "UTC", "ansi_mode": "true"}),
		dbsql.WithCloudFetch(false),
		dbsql.WithUserAgentEntry("assay"),
	)
}

// RoundTrip sends a request to the workspace and nowhere else: the driver signs each hop of a
// redirect, wherever it leads.
func (e *endpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	switch {
	case r.URL.Scheme != e.host.Scheme || !strings.EqualFold(r.URL.Hostname(), e.host.Hostname()) || port(r.URL) != port(e.host):
		return localReply(r, http.StatusMisdirectedRequest, ""), nil
	case strings.HasPrefix(r.URL.Path, "/api/2.0/connector-service/feature-flags/"):
		// The driver has no option to turn telemetry off, but sends none without this flag.
		return localReply(r, http.StatusOK, `{"flags":[]}`), nil
	}
	return e.transport.RoundTrip(r)
}

func localReply(r *http.Request, status int, body string) *http.Response {
	if r.Body != nil {
		r.Body.Close()
	}
	return &http.Response{
		Request: r, StatusCode: status, Status: strconv.Itoa(status) + " " + http.StatusText(status),
		Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)),
	}
}
