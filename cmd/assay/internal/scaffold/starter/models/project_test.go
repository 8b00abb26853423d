package models

import (
	"testing"

	"github.com/assay-pipeline/assay/pipeline/pipelinetest"
)

func TestEveryDeclarationIsInTheProject(t *testing.T) {
	pipelinetest.NothingLeftOut(t, "./...", Project)
}

func TestSamplesBuild(t *testing.T) {
	pipelinetest.Build(t, Project, pipelinetest.Samples())
}

func TestOpenOrdersAreNotPaid(t *testing.T) {
	pipelinetest.Unit(t, Project, Customers, pipelinetest.Given{
		pipelinetest.Rows(RawCustomers, `
			id
			1
			2`),
		pipelinetest.Rows(RawOrders, `
			customer_id, status, cents
			1,           paid,   300
			1,           paid,   50
			2,           open,   900`),
	}, `
		customer_id, cents_paid
		1,           350
		2,           0`)
}
