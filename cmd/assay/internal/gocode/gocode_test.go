package gocode

import (
	"go/constant"
	"go/token"
	"go/types"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNames(t *testing.T) {
	for name, want := range map[string][3]string{
		"order_id":   {"OrderID", "orderID", "order_id"},
		"OrderID":    {"OrderID", "orderID", "orderid"},
		"2024 sales": {"X2024Sales", "x2024Sales", "2024_sales"},
		"_base__url": {"BaseURL", "baseURL", "base_url"},
		"ab_test":    {"AbTest", "abTest", "ab_test_model"},
		"users_ios":  {"UsersIos", "usersIos", "users_ios_model"},
		"aux":        {"Aux", "aux", "aux_model"},
		"注文":         {"X注文", "注文", "model"},
	} {
		assert.Equal(t, want, [3]string{Exported(name), Unexported(name), FileStem(name)})
	}
}

func TestAnyTextSurvivesAsALiteralTagOrName(t *testing.T) {
	pieces := []string{"`", `"`, `\`, "\n", "\r", "\x00", "\uFEFF", " ", "é", "type", "len", "1", "_", " + ", "%s"}
	random, scope := rand.New(rand.NewPCG(1, 2)), Scope{}
	for i := range 2000 {
		text := ""
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		for _, literal := range []string{Raw(text), String(text)} {
			got, err := types.Eval(token.NewFileSet(), nil, token.NoPos, literal)
			require.NoError(t, err, literal)
			require.Equal(t, text, constant.StringVal(got.Value), literal)
		}
		tag, _ := strconv.Unquote(Tag("doc", text))
		require.Equal(t, text, reflect.StructTag(tag).Get("doc"))

		id := scope.Claim(Unexported(text), "Row")
		require.Len(t, scope, i+1)
		_, err := File("p", Comment(text)+"var "+id+", "+Exported(text)+" int", nil)
		require.NoError(t, err, "%q", text)
	}
}
