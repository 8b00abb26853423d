package site

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Serve serves a page on loopback until the context ends. Port 0 takes any free one.
func Serve(ctx context.Context, page []byte, port int, listening func(url string)) error {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	show := func(w http.ResponseWriter, r *http.Request) {
		// Another site can point its own name at loopback, and so read whatever answers to that name.
		if host, _, _ := strings.Cut(r.Host, ":"); host != "127.0.0.1" && !strings.EqualFold(host, "localhost") {
			http.Error(w, "open this site as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		http.ServeContent(w, r, "index.html", time.Time{}, bytes.NewReader(page))
	}
	mux.HandleFunc("GET /{$}", show)
	mux.HandleFunc("GET /index.html", show)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	listening("http://" + listener.Addr().String() + "/")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
