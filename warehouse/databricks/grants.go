package databricks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/warehouse"
)

const allPrivileges = "ALL PRIVILEGES"

var privilegeName = regexp.MustCompile(`^[A-Z]+(?: [A-Z]+)*$`)

func spellPrivilege(name string) string { return strings.ReplaceAll(strings.ToUpper(name), "_", " ") }

func (d dialect) securable(op warehouse.Annotate) string {
	if op.Kind == warehouse.MaterializedView {
		return "materialized view " + d.Relation(op.Name)
	}
	return "table " + d.Relation(op.Name) // a view too
}

// reconcileGrants takes at most one REVOKE and one GRANT for a principal.
func (d dialect) reconcileGrants(op warehouse.Annotate) (statements []string, err error) {
	if op.Want.Grants == nil {
		return nil, nil
	}
	spelling := map[string]string{} // principals match without case
	byPrincipal := func(grants map[string][]string) map[string][]string {
		held := map[string][]string{}
		for _, name := range sortedKeys(grants) {
			privilege := spellPrivilege(name)
			if !privilegeName.MatchString(privilege) {
				err = fmt.Errorf("%q is not the name of a privilege", name)
			}
			for _, principal := range grants[name] {
				key := strings.ToLower(principal)
				if spelling[key] = principal; !slices.Contains(held[key], privilege) {
					held[key] = append(held[key], privilege)
				}
			}
		}
		return held
	}
	want, have := byPrincipal(op.Want.Grants), byPrincipal(op.Have.Grants)
	if err != nil {
		return nil, err
	}
	on := " on " + d.securable(op)
	for _, key := range sortedKeys(spelling) {
		revoke, grant := without(have[key], want[key]), without(want[key], have[key])
		if slices.Contains(revoke, allPrivileges) {
			grant = want[key] // revoking that one takes the others with it
		}
		if len(revoke) > 0 {
			statements = append(statements, "revoke "+strings.Join(revoke, ", ")+on+" from "+d.Ident(spelling[key]))
		}
		if len(grant) > 0 {
			statements = append(statements, "grant "+strings.Join(grant, ", ")+on+" to "+d.Ident(spelling[key]))
		}
	}
	return statements, nil
}
