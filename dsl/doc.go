// Package dsl is the vocabulary in which a project is declared: models, sources, tests, layers and
// metrics, all plain Go values.
//
// A model is a struct that embeds [Relation] and has a [Col] for each column worth naming, given to
// [Model] with a function that defines it. The definition starts with its grain ([OneRowPer] or
// [NoGrain]) and ends with where its rows come from ([Builder.SQL], [Builder.CSV] or [Builder.Go]).
// [NewProject] gathers declarations, and [Project.Compile] validates them into a graph.
//
// Every builder method returns a changed copy, so a partly built value can be shared. Declaring
// never panics or fails; compiling reports all problems at once, each with its file and line.
package dsl
