package models_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/models"
)

func TestCompiles(t *testing.T) {
	_, err := models.Project.Compile(dsl.Target{})
	require.NoError(t, err)
}
