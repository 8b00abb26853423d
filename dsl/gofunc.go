package dsl

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"sync"

	"github.com/assay-pipeline/assay/internal/dag"
)

// GoFunc is the function of a Go model. [Func] makes one.
type GoFunc struct {
	row reflect.Type
	run func(ctx context.Context, in *Inputs, emit func(row reflect.Value) error) error
}

// Func makes a Go model's function. It reads its inputs with [Read] and passes each row to emit,
// from one goroutine at a time, stopping if that returns an error. An error or a panic fails the
// model alone.
//
// R is a struct with an exported field for each column, named, typed and tagged as for [Col]. A
// pointer field can be NULL.
func Func[R any](f func(ctx context.Context, in *Inputs, emit func(R) error) error) GoFunc {
	return GoFunc{reflect.TypeFor[R](), func(ctx context.Context, in *Inputs, emit func(reflect.Value) error) error {
		var current R
		value := reflect.ValueOf(&current).Elem()
		return f(ctx, in, func(row R) error {
			current = row
			return emit(value)
		})
	}}
}

// Inputs gives a Go model what [Builder.With] bound.
type Inputs struct {
	// Env is the target being built.
	Env Env
	// Incremental is true when the rows will join an existing table.
	Incremental bool

	bindings []binding
	read     dag.Reader
	mu       sync.Mutex
	failure  error
}

// Read streams one of a Go model's inputs as structs like those of [Func], reading only R's columns,
// sorted by orderBy. After an error the sequence ends, and the model fails even if it goes on.
func Read[R any](ctx context.Context, in *Inputs, from Input, orderBy ...Column) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		var row, zero R
		err := in.each(ctx, declOf(from), orderBy, reflect.ValueOf(&row).Elem(), func() bool { return yield(row, nil) })
		if err != nil {
			in.mu.Lock()
			in.failure = fmt.Errorf("reading %s: %w", NameOf(from), err)
			err = in.failure
			in.mu.Unlock()
			yield(zero, err)
		}
	}
}

// each fills row from every row of an input, until next returns false.
func (in *Inputs) each(ctx context.Context, from *decl, orderBy []Column, row reflect.Value, next func() bool) error {
	alias := ""
	for _, b := range in.bindings {
		if b.decl == from && alias == "" {
			alias = b.alias
		}
	}
	if alias == "" {
		return fmt.Errorf("it is not an input; bind it with With")
	}
	shape, err := shapeOf(row.Type())
	if err != nil {
		return err
	}
	order := make([]string, len(orderBy))
	for i, c := range orderBy {
		order[i] = c.Name()
	}
	for values, err := range in.read(ctx, alias, shape.columns, order) {
		if err == nil {
			err = shape.fill(row, values)
		}
		if err != nil {
			return err
		}
		if !next() {
			break
		}
	}
	return nil
}

func (f *GoFunc) compile(env Env, bindings []binding) (*dag.GoFunc, error) {
	if f.run == nil {
		return nil, fmt.Errorf("make it with dsl.Func")
	}
	shape, err := shapeOf(f.row)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, read dag.Reader, incremental bool, emit func([]any) error) error {
		in := &Inputs{Env: env, Incremental: incremental, bindings: bindings, read: read}
		values := make([]any, len(shape.columns))
		var emitErr error
		err := f.run(ctx, in, func(row reflect.Value) error {
			if emitErr == nil {
				emitErr = shape.extract(row, values)
			}
			if emitErr == nil {
				emitErr = emit(values)
			}
			return emitErr
		})
		// A swallowed error would publish a table with rows missing.
		for _, cause := range []error{err, emitErr, in.failure} {
			if cause != nil {
				return cause
			}
		}
		return nil
	}
	return &dag.GoFunc{Columns: shape.columns, Run: run}, nil
}
