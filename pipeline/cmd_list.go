package pipeline

import (
	"bufio"
	"context"
	"fmt"

	"github.com/assay-pipeline/assay/pipeline/internal/artifact"
	"github.com/assay-pipeline/assay/pipeline/internal/console"
	"github.com/assay-pipeline/assay/pipeline/internal/diagram"
)

func listCommand() command {
	return command{
		name: "ls", summary: "List nodes, parents first, or draw their graph.",
		flags: selectorFlags, formats: []string{"names", "json", "mermaid", "dot"}, bind: withoutOwnFlags(list),
	}
}

func list(_ context.Context, inv *invocation) error {
	_, nodes, err := inv.selection()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(inv.out)
	switch inv.format {
	case "mermaid":
		fmt.Fprint(out, diagram.Mermaid(nodes))
	case "dot":
		fmt.Fprint(out, console.Text(diagram.Dot(nodes)))
	case "json":
		for _, n := range nodes {
			if err := (console.Screen{Writer: out}).JSON(artifact.Describe(n)); err != nil {
				return err
			}
		}
	default:
		for _, n := range nodes {
			fmt.Fprintln(out, console.Line(n.ID))
		}
	}
	return out.Flush()
}
