package dag

import (
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/sqltype"
)

// HistoryColumns returns what a snapshot adds to its query's columns, in the order that dbt has them.
// Other nodes add none.
func (n *Node) HistoryColumns(query []sqltype.Column) (added []sqltype.Column) {
	if n.History == nil {
		return nil
	}
	// Without the zone of the column that dates them, versions would compare wrongly with it outside UTC.
	moment := sqltype.Type{Family: sqltype.Timestamp}
	for _, c := range query {
		if strings.EqualFold(c.Name, n.History.UpdatedAt) && c.Type.Family == sqltype.Timestamp && c.Type.Holds(moment) {
			moment = c.Type
		}
	}
	// add lets a declaration choose another type, such as the dates and the text flags of dbt's tables.
	add := func(name string, usual sqltype.Type, other sqltype.Family) {
		for _, c := range n.Columns {
			if strings.EqualFold(c.Name, name) && (c.Type.Family == other || c.Type.Family == usual.Family && c.Type.SQL != "") {
				usual = c.Type
			}
		}
		added = append(added, sqltype.Column{Name: name, Type: usual})
	}
	names, flag := n.History.Columns, sqltype.Type{Family: sqltype.Boolean}
	add(names.VersionID, sqltype.Type{Family: sqltype.Text}, sqltype.Text)
	add(names.UpdatedAt, moment, sqltype.Date)
	add(names.ValidFrom, moment, sqltype.Date)
	add(names.ValidTo, moment, sqltype.Date)
	add(names.IsCurrent, flag, sqltype.Text)
	add(names.IsDeleted, flag, sqltype.Text)
	return slices.DeleteFunc(added, func(c sqltype.Column) bool { return c.Name == "" })
}
