package pipeline

import (
	"flag"
	"fmt"
	"strings"
	"text/tabwriter"
)

// printHelp describes a command or, when it is nil, the program and its default command.
func (inv *invocation) printHelp(c *command) {
	out := tabwriter.NewWriter(inv.out, 0, 0, 2, ' ', 0)
	defer out.Flush()
	if c != nil {
		fmt.Fprintf(out, "Usage: %s %s [flags]\n\n%s\n\nFlags:\n", inv.program, c.synopsis(), c.summary)
	} else {
		fmt.Fprintf(out, "Usage: %s [command] [flags]\n\nCommands:\n", inv.program)
		for _, each := range commands() {
			fmt.Fprintf(out, "  %s\t%s\n", each.synopsis(), each.summary)
		}
		var names []string
		for _, t := range inv.targets {
			names = append(names, t.Name)
		}
		c = &commands()[0]
		fmt.Fprintf(out, "\nTargets: %s\n\nFlags of %s, the default command (\"help COMMAND\" shows another's):\n", strings.Join(names, ", "), c.name)
	}
	flags, _ := new(settings).flagsOf(*c)
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		if f.DefValue != "" && !isBoolean(f) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(out, "  -%s %s\t%s\n", f.Name, value, usage)
	})
}

func (c command) synopsis() string { return strings.TrimSpace(c.name + " " + c.args) }
