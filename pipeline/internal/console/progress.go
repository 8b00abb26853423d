package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"

	"github.com/assay-pipeline/assay/exec"
)

// Progress writes a line for each node that finishes. On a terminal it keeps one more line below
// them, which names the nodes that are running.
type Progress struct {
	screen  Screen
	title   string
	stop    chan struct{}
	ticking sync.WaitGroup

	mu                     sync.Mutex
	started                time.Time
	done, total, nameWidth int
	running                []string
}

const (
	eraseLine  = "\r\x1b[K"
	redraw     = 100 * time.Millisecond
	widestName = 64
)

// Progress starts to follow a run. The caller must call Stop.
func (s Screen) Progress(title string) *Progress {
	return &Progress{screen: s, title: title, stop: make(chan struct{})}
}

// Event shows a step of the run.
func (p *Progress) Event(e exec.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e.Kind {
	case exec.RunStarted:
		p.started, p.total = time.Now(), len(e.Nodes)
		for _, name := range e.Nodes {
			p.nameWidth = max(p.nameWidth, min(runewidth.StringWidth(Line(name)), widestName))
		}
		p.show(fmt.Sprintf("%s: %s\n\n", Line(p.title), Plural(p.total, "node")))
		if p.screen.Live {
			p.ticking.Go(p.tick)
		}
	case exec.NodeStarted:
		p.running = append(p.running, e.Node)
	case exec.NodeFinished:
		p.running = slices.DeleteFunc(p.running, func(name string) bool { return name == e.Node })
		p.done++
		p.show(p.line(e.Result))
	}
}

// Stop takes the live line away.
func (p *Progress) Stop() {
	close(p.stop)
	p.ticking.Wait()
	if p.screen.Live {
		fmt.Fprint(p.screen, eraseLine)
	}
}

func (p *Progress) tick() {
	ticker := time.NewTicker(redraw)
	defer ticker.Stop()
	for {
		select {
		case <-p.stop:
			return
		case <-ticker.C:
			p.mu.Lock()
			p.show("")
			p.mu.Unlock()
		}
	}
}

// show writes whole lines above the live one.
func (p *Progress) show(lines string) {
	if p.screen.Live {
		live := fmt.Sprintf("%d/%d done, %s", p.done, p.total, time.Since(p.started).Truncate(time.Second))
		if len(p.running) > 0 {
			live += ", running " + Line(strings.Join(p.running, ", "))
		}
		// A line that wrapped could not be erased.
		lines = eraseLine + lines + p.screen.paint(color.Faint, runewidth.Truncate(live, p.screen.Width()-1, "..."))
	}
	fmt.Fprint(p.screen, lines)
}

func (p *Progress) line(r *exec.Result) string {
	var facts []string
	if r.Action != "" {
		facts = append(facts, r.Action)
	}
	status := r.Status
	if status == exec.Skip {
		facts = append(facts, r.Message)
	} else {
		if len(r.Tests) > 0 {
			facts = append(facts, tally(r.Tests))
		}
		facts = append(facts, elapsed(r.Duration))
	}
	if status == exec.Pass && slices.ContainsFunc(r.Tests, func(t exec.TestResult) bool { return t.Status == exec.Warn }) {
		status = exec.Warn
	}
	detail := strings.Join(facts, ", ")
	if r.Why != "" {
		detail += ": " + r.Why
	}
	return fmt.Sprintf("%*d/%d %s %s  %s\n", len(strconv.Itoa(p.total)), p.done, p.total,
		p.screen.label(status), runewidth.FillRight(Line(r.Node), p.nameWidth), Line(detail))
}

func tally(tests []exec.TestResult) string {
	counts := map[exec.Status]int{}
	for _, t := range tests {
		counts[t.Status]++
	}
	var exceptions []string
	for _, kind := range []struct {
		status exec.Status
		verb   string
	}{{exec.Error, "failed"}, {exec.Warn, "warned"}, {exec.Skip, "not run"}} {
		if counts[kind.status] > 0 {
			exceptions = append(exceptions, fmt.Sprintf("%d %s", counts[kind.status], kind.verb))
		}
	}
	if len(exceptions) == 0 {
		return Plural(len(tests), "test")
	}
	return Plural(len(tests), "test") + " (" + strings.Join(exceptions, ", ") + ")"
}

func elapsed(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.2fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

var statusColours = map[exec.Status]color.Attribute{
	exec.Pass: color.FgGreen, exec.Warn: color.FgYellow, exec.Error: color.FgRed, exec.Skip: color.Faint,
}

func (s Screen) label(status exec.Status) string {
	return s.paint(statusColours[status], fmt.Sprintf("%-5s", strings.ToUpper(string(status))))
}
