package dsl

import (
	"slices"
	"time"

	"github.com/assay-pipeline/assay/internal/dag"
)

// Versioning says when a snapshot starts a new version of a row.
type Versioning struct {
	stated    bool
	updatedAt Column
	compared  []Column
	datedBy   *Column
	deleted   dag.Deletion
	columns   *SnapshotColumns
}

// SnapshotColumns names the columns that a snapshot adds to its query's. An empty name leaves an
// optional column out.
type SnapshotColumns struct {
	// ValidFrom and ValidTo are required. A version holds from the first up to, but not at, the
	// second, which is NULL while the version is current.
	ValidFrom, ValidTo string
	// IsCurrent is true where ValidTo is NULL.
	IsCurrent string
	// IsDeleted is required with MarkDeleted, and unused without.
	IsDeleted string
	// VersionID and UpdatedAt are filled like dbt's dbt_scd_id and dbt_updated_at.
	VersionID, UpdatedAt string
}

// Snapshot keeps every version of the query's rows (a type 2 slowly changing dimension). The grain
// is the key of the query; builds prove that its versions never overlap. No flag replaces the table.
func (b Builder) Snapshot(versioning Versioning) Builder {
	return b.set(store(storage{kind: dag.Snapshot, versioning: versioning}))
}

// ByTimestamp starts a version when a row's time has moved forward, and dates it by that time.
func ByTimestamp[T time.Time | Date](updatedAt Col[T]) Versioning {
	return Versioning{stated: true, updatedAt: updatedAt}
}

// ByChange starts a version, dated by the build, when one of the columns has changed. With no
// columns it compares all.
func ByChange(columns ...Column) Versioning {
	return Versioning{stated: true, compared: slices.Clone(columns)}
}

// DatedBy dates the versions of [ByChange] by a date or timestamp column instead of by the build.
func (v Versioning) DatedBy(column Column) Versioning {
	v.datedBy = &column
	return v
}

// CloseDeleted ends the current version of a key that has left the query. By default it stays current.
func (v Versioning) CloseDeleted() Versioning {
	v.deleted = dag.CloseDeleted
	return v
}

// MarkDeleted gives a key that has left the query a new version with is_deleted set.
func (v Versioning) MarkDeleted() Versioning {
	v.deleted = dag.MarkDeleted
	return v
}

// Columns replaces the added columns valid_from, valid_to, is_current and is_deleted, for instance
// to continue a table that dbt began.
func (v Versioning) Columns(names SnapshotColumns) Versioning {
	v.columns = &names
	return v
}
