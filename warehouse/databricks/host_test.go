package databricks

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseHost(t *testing.T) {
	for typed, want := range map[string]string{
		"workspace.example":                           "https://workspace.example",
		"https://workspace.example/":                  "https://workspace.example",
		"HTTPS://workspace.example:443/sql?o=12#edit": "https://workspace.example:443",
		"http://localhost:8080":                       "http://localhost:8080",
		"http://[::1]:8080":                           "http://[::1]:8080",
	} {
		got, err := parseHost(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, want, got.String())
	}
	for typed, want := range map[string]string{
		"http://workspace.example":               "must start with https://",
		"http://localhost.workspace.example":     "must start with https://",
		"http://192.0.2.1":                       "must start with https://",
		"https://token:sesame@workspace.example": "with no user or password",
		"jdbc:databricks://sesame":               "must be a URL",
	} {
		_, err := parseHost(typed)
		require.ErrorContains(t, err, want, typed)
		assert.NotContains(t, err.Error(), "sesame")
	}
}

func TestOnlySafeCallsAreRepeated(t *testing.T) {
	for _, c := range []struct {
		method string
		status int
		want   bool
	}{
		{"ExecuteStatement", http.StatusServiceUnavailable, true},
		{"ExecuteStatement", http.StatusTooManyRequests, true},
		{"ExecuteStatement", http.StatusGatewayTimeout, false},
		{"ExecuteStatement", 0, false},
		{"FetchResults", 0, false},
		{"GetOperationStatus", 0, true},
		{"GetOperationStatus", http.StatusBadGateway, true},
		{"OpenSession", http.StatusUnauthorized, false},
	} {
		call := append([]byte{0x80, 1, 0, 1, 0, 0, 0, byte(len(c.method))}, c.method...)
		assert.Equal(t, c.want, mayRepeat(call, c.status), "%s after %d", c.method, c.status)
	}
}

func TestTelemetryIsNotSent(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Error("sent:", r.URL) }))
	defer server.Close()
	e, err := newEndpoint(settings{host: server.URL, token: "personal-token"})
	require.NoError(t, err)
	client := http.Client{Transport: courier{endpoint: e}}
	_, err = client.Get(server.URL + "/api/2.0/connector-service/feature-flags/GOLANG/1.14.0")
	assert.ErrorContains(t, err, "only calls to the warehouse are sent")
	_, err = client.Post(server.URL+"/telemetry-ext", "application/json", strings.NewReader("{}"))
	assert.ErrorContains(t, err, "only calls to the warehouse are sent")
}
