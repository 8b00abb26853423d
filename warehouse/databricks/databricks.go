// Package databricks builds on a Databricks SQL warehouse. It needs no cgo.
//
// Nothing is read and nothing is reached until a command needs a connection, so compiling and dry
// runs work without credentials. See docs/databricks.md for what has been run and where.
package databricks

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/databricks/databricks-sql-go/logger"

	"github.com/assay-pipeline/assay/internal/drain"
	"github.com/assay-pipeline/assay/warehouse"
)

// FromEnv is the warehouse that these environment variables name:
//
//   - DATABRICKS_HOST, the workspace's URL;
//   - DATABRICKS_HTTP_PATH or DATABRICKS_WAREHOUSE_ID;
//   - DATABRICKS_TOKEN, or a service principal's DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET.
//
// It looks nowhere else.
func FromEnv() warehouse.Warehouse { return workspace{envSettings} }

// FromProfile is the workspace of a Databricks CLI profile. Unless the profile holds a secret of its
// own, "databricks auth token" mints short-lived tokens from it. DATABRICKS_HTTP_PATH or
// DATABRICKS_WAREHOUSE_ID names the warehouse, or else the profile's warehouse_id.
func FromProfile(name string) warehouse.Warehouse {
	return workspace{func() (settings, error) { return profileSettings(name) }}
}

type workspace struct{ settings func() (settings, error) }

func (workspace) Dialect() warehouse.Dialect { return dialect{} }

// quietDriver keeps the driver from printing each failed statement, with the data in it.
var quietDriver = sync.OnceFunc(func() {
	if os.Getenv("DATABRICKS_LOG_LEVEL") == "" {
		_ = logger.SetLogLevel("disabled")
	}
})

// callRetries outlasts about a minute of trouble.
const callRetries = 6

func (w workspace) Open(ctx context.Context, opts warehouse.OpenOptions) (warehouse.DB, error) {
	s, err := w.settings()
	if err != nil {
		return nil, err
	}
	quietDriver()
	e, err := newEndpoint(s)
	if err != nil {
		return nil, err
	}
	d := &db{endpoint: e}
	if d.catalog, err = e.wake(ctx, opts); err == nil {
		d.connector, err = e.connector(opts.Catalog, callRetries)
	}
	if err == nil && opts.Catalog == "" && !isUnity(d.catalog) {
		err = fmt.Errorf("the default catalog, %s, is outside Unity Catalog; name it as the target's Catalog or with -catalog", d.catalog)
	}
	if err != nil {
		_ = d.Close()
		return nil, err
	}
	return d, nil
}

const (
	wakeLimit  = 10 * time.Minute
	wakeNotice = 5 * time.Second
)

// wake waits until the warehouse answers a query, and returns the catalog that its sessions start in.
func (e *endpoint) wake(ctx context.Context, opts warehouse.OpenOptions) (string, error) {
	connector, err := e.connector(opts.Catalog, 0)
	if err != nil {
		return "", err
	}
	notify := sync.OnceFunc(func() {
		if opts.Notify != nil {
			opts.Notify(fmt.Sprintf("Waiting up to %.0f minutes for the warehouse at %s to start", wakeLimit.Minutes(), e.Location()))
		}
	})
	// A starting warehouse may also take the query and hold it.
	defer time.AfterFunc(wakeNotice, notify).Stop()

	limited, cancel := context.WithTimeout(ctx, wakeLimit)
	defer cancel()
	for pause := time.Second; ; pause = min(2*pause, 15*time.Second) {
		c := &conn{db: &db{endpoint: e, connector: connector}, tag: tag("connect")}
		found, err := drain.Texts(limited, c, "select current_catalog()")
		_ = c.Close()
		switch {
		case err == nil && len(found) == 1:
			return found[0][0], nil
		case err == nil:
			return "", fmt.Errorf("%s answered a query for one row with %d", e.Location(), len(found))
		case limited.Err() == nil && !isStarting(err):
			return "", err
		}
		if limited.Err() == nil {
			notify()
		}
		if sleep(limited, pause) != nil {
			return "", errors.Join(ctx.Err(), fmt.Errorf("the warehouse at %s has not started: %w", e.Location(), err))
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// db keeps no pool. A session of its own gives each node a clean state, and database/sql would send
// a statement again when its session is lost, although it may have run.
type db struct {
	*endpoint
	connector driver.Connector
	catalog   string
}

func (d *db) Conn(_ context.Context, label string) (warehouse.Conn, error) {
	return &conn{db: d, tag: tag(label)}, nil
}

func (d *db) Close() error {
	d.transport.CloseIdleConnections()
	return nil
}
