// Package models declares the project's sources, models and tests.
package models

import "github.com/assay-pipeline/assay/dsl"

// Project is what gets built. Whatever a listed model reads comes along.
var Project = dsl.NewProject("starter", Customers)
