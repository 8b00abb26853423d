package databricks

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const mintLimit = time.Minute

// signer puts a current token on each request, and remembers every secret so as to hide it.
type signer struct {
	mint func(context.Context) (*oauth2.Token, error)

	mu      sync.Mutex
	token   *oauth2.Token
	secrets []string
}

func newSigner(s settings, workspaceURL string, transport http.RoundTripper) *signer {
	switch {
	case s.token != "":
		return &signer{token: &oauth2.Token{AccessToken: s.token}, secrets: []string{s.token}}
	case s.clientSecret != "":
		// The driver's own OAuth logs to standard error and knows only some domains.
		client := clientcredentials.Config{
			ClientID: s.clientID, ClientSecret: s.clientSecret, AuthStyle: oauth2.AuthStyleInHeader,
			TokenURL: workspaceURL + "/oidc/v1/token", Scopes: []string{"all-apis"},
		}
		// This is how the secret stands in the request's header.
		basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(s.clientID) + ":" + url.QueryEscape(s.clientSecret)))
		return &signer{secrets: []string{basic, s.clientSecret}, mint: func(ctx context.Context) (*oauth2.Token, error) {
			return client.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
				Transport: transport,
				// The secret goes to the workspace's own URL and no further.
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			}))
		}}
	}
	return &signer{mint: func(ctx context.Context) (*oauth2.Token, error) { return cliToken(ctx, s.profile) }}
}

// signInError is a failure to get a token.
type signInError struct{ error }

func (s *signer) sign(r *http.Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.token.Valid() {
		ctx, cancel := context.WithTimeout(r.Context(), mintLimit)
		defer cancel()
		token, err := s.mint(ctx)
		if err != nil {
			return signInError{err}
		}
		s.token, s.secrets = token, append(s.secrets, token.AccessToken)
	}
	s.token.SetAuthHeader(r)
	return nil
}

// redact hides secrets in text from elsewhere, such as a gateway's page that repeats the request.
func (s *signer) redact(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

func cliToken(ctx context.Context, profile string) (*oauth2.Token, error) {
	cmd := exec.CommandContext(ctx, "databricks", "auth", "token", "--profile="+profile)
	// The CLI would let these variables override the profile.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"DATABRICKS_HOST", "DATABRICKS_TOKEN", "DATABRICKS_CLIENT_ID", "DATABRICKS_CLIENT_SECRET"}, name)
	})
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("`databricks auth token --profile %s`: %w\n%s", profile, err, complaint.Bytes())
	}
	var token oauth2.Token
	if json.Unmarshal(out, &token) != nil || token.AccessToken == "" {
		return nil, fmt.Errorf("`databricks auth token --profile %s` printed no token", profile)
	}
	return &token, nil
}
