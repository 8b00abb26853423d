// Package pipeline runs a project: as a command-line program with [Main], or inside another Go
// program with [Run].
//
// It links no database driver. The program that names a [Target] picks one.
package pipeline
