package data

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestOneTableSavedInManyWays(t *testing.T) {
	const (
		body  = "1234.5,-2\n0.25,3000\n7,4\n"
		plain = "a,b\n" + body
		want  = "[[1234.5 -2] [0.25 3000] [7 4]]"
	)
	for name, content := range map[string]string{
		"plain":                plain,
		"no header":            body,
		"no final line end":    strings.TrimSpace(plain),
		"CRLF":                 strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(plain, "\n", "\r"),
		"BOM":                  "\ufeff" + body,
		"UTF-16":               utf16(strings.ReplaceAll(plain, ",", "\t"), unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 without a BOM": utf16(body, unicode.BigEndian, unicode.IgnoreBOM),
		"Windows-1252":         "\xb5m,\xb0C\n" + body,
		"gzip":                 gzipped(plain),
		"bars":                 strings.ReplaceAll(plain, ",", "|"),
		"aligned":              "     a      b\n1234.5 \t  -2 \n  0.25   3000\n     7      4\n",
		"spaces after commas":  strings.ReplaceAll(plain, ",", ", "),
		"decimal commas":       "a;b\n1234,5;-2\n0,25;3000\n7;4\n",
		"commas and spaces":    "1234,5 -2\n0,25 3000\n7 4\n",
		"quoted commas":        "a,b\n\"1234,5\",-2\n\"0,25\",3000\n7,4\n",
		"grouped by points":    "a;b\n1.234,5;-2\n0,25;3.000\n7;4\n",
		"grouped by commas":    "a,b\n\"1,234.5\",-2\n0.25,\"3,000\"\n7,4\n",
		"grouped by spaces":    "a;b\n1\u00a0234,5;\u22122\n0,25;3\u00a0000\n７;4\n",
		"Fortran":              "1.2345D+03 -2.\n.25 3e3\n+7 4\n",
		"quoted":               "\"a\" , \"b\nor \"\"c\"\"\"\n\"1234.5\",\"-2\"\n\"0.25\",\"3000\"\n\"7\",\"4\"\n",
		"title":                "My \"best\" run, 2nd try\n\n" + plain,
		"padded title":         "Results,\n,\n" + plain,
		"title and no header":  "Results\n" + body,
		"export details":       "Exported by: lab\nRows: 3\n\n" + plain,
		"sep line":             "sep=;\n" + strings.ReplaceAll(plain, ",", ";"),
		"empty rows":           "\na,b\n1234.5,-2\n\n  \n,\n0.25,3000\n7,4\n,\n,\n\n",
		"trailing separator":   strings.ReplaceAll(plain, "\n", ",\n"),
		"trailing on rows":     "a,b\n" + strings.ReplaceAll(body, "\n", ",\n"),
		"comments":             "# made by \"me\n# a,b\n1234.5,-2\n# half way\n0.25,3000\n7,4\n",
		"Markdown fence":       "```csv\n" + plain + "```\n",
		"pandas index":         ",a,b\n0,1234.5,-2\n1,0.25,3000\n2,7,4\n",
		"numbered under a #":   "#,a,b\n1,1234.5,-2\n2,0.25,3000\n3,7,4\n",
		"pandas, no names":     ",0,1\n0,1234.5,-2\n1,0.25,3000\n2,7,4\n",
		"pandas, saved twice":  "Unnamed: 0,a,b\n0,1234.5,-2\n1,0.25,3000\n2,7,4\n",
		"R write.csv":          "\"\",\"a\",\"b\"\n\"x\",1234.5,-2\n\"y\",0.25,3000\n\"z\",7,4\n",
		"R write.table":        "\"a\" \"b\"\n\"1\" 1234.5 -2\n\"2\" 0.25 3000\n\"3\" 7 4\n",
		"R without quotes":     "a\tb\n4\t1234.5\t-2\n9\t0.25\t3000\n2\t7\t4\n",
		"totals":               plain + "Total,3002\n",
		"Ctrl-Z":               plain + "\x1a",
	} {
		set, _, err := load(t, files{"x.csv": content}, one(File("x.csv")))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := printed(set.Train.Views[0]); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTableOptions(t *testing.T) {
	const wide = "id,A,b,\"c,d\"\ns1,1,2,3\ns2,4,5,6\n"
	for _, c := range []struct {
		content string
		src     Source
		want    string
	}{
		{"a,b,c\n1,NA,\nnan,2,n/a\n?,3,4\n", Source{}, "[[1 NaN NaN] [NaN 2 NaN] [NaN 3 4]]"},
		{"a\n1\n\"\"\n2\n", Source{}, "[[1] [NaN] [2]]"},
		{"a\tb\n\t1\n2\t\n3\t4\n", Source{}, "[[NaN 1] [2 NaN] [3 4]]"},
		{"1,-999.0\n-,2\n3,4\n", Source{Missing: []string{"-999", "-"}}, "[[1 NaN] [NaN 2] [3 4]]"},
		{"a,b\nTRUE,false\n", Source{}, "[[1 0]]"},
		{"0,1,2\n3,4,5\n", Source{}, "[[0 1 2] [3 4 5]]"},
		{"0,1,2\n5,9,1\n", Source{Header: new(true)}, "[[5 9 1]]"},
		{"0,1,2\n5,9,1\n", Source{Header: new(false)}, "[[0 1 2] [5 9 1]]"},
		{"# a b\n5 9\n1 2\n", Source{Header: new(true), Columns: []string{"b"}}, "[[9] [2]]"},
		{"a,b\nkg,m\n1,2\n3,4\n", Source{Skip: new(2)}, "[[1 2] [3 4]]"},
		{"x\n1,5\n7,25\n", Source{Decimal: "comma"}, "[[1.5] [7.25]]"},
		{"a;b\n1.234;2\n", Source{Decimal: "comma"}, "[[1234 2]]"},
		{"1:2\n3:4\n", Source{Separator: ":"}, "[[1 2] [3 4]]"},
		{"\x94\x4c,b\n1,2\n", Source{Encoding: "shift_jis", Columns: []string{"猫"}}, "[[1]]"},
		{wide, Source{ID: "id"}, "[[1 2 3] [4 5 6]]"},
		{wide, Source{ID: "0", Columns: []string{"0:-1"}}, "[[1 2] [4 5]]"},
		{wide, Source{Columns: []string{":0:-1"}}, "[[3 2 1] [6 5 4]]"},
		{wide, Source{Columns: []string{"1::2"}, Limit: 1}, "[[1 3]]"},
		{wide, Source{Columns: []string{"c,d", "b, a"}}, "[[3 2 1] [6 5 4]]"},
		{"gene,s1,s2\ng1,1,2\ng2,3,4\ng3,5,6\n", Source{Transpose: true, ID: "0", Columns: []string{"g3", "g1"}}, "[[5 1] [6 2]]"},
		{"1,2\n,\n3,9\n", Source{Transpose: true}, "[[1 3] [2 9]]"},
	} {
		set, _, err := load(t, files{"x.csv": c.content}, one(at("x.csv", c.src)))
		if err != nil {
			t.Errorf("%q: %v", c.content, err)
		} else if got := printed(set.Train.Views[0]); got != c.want {
			t.Errorf("%q: got %s, want %s", c.content, got, c.want)
		}
	}
}

func TestTableRefusals(t *testing.T) {
	const rows = "1,2\n3,4\n5,6\n"
	for _, c := range []struct {
		content string
		src     Source
		want    string
	}{
		{"", Source{}, "empty"},
		{"\n \n", Source{}, "empty"},
		{"a,b\n", Source{}, "no rows of data"},
		{"0,1,2,0\n5,9,1,3\n", Source{}, "header: true or header: false"},
		{"0\n" + strings.Repeat("0.5\n", 6), Source{}, "header: true or header: false"},
		{"2019,2020\n" + strings.Repeat("0.5,0.7\n", 6), Source{}, "header: true or header: false"},
		{"about 1,2\n" + rows, Source{}, "header: true or header: false"},
		{"a,b\nabout 1,2\n" + rows, Source{}, `line 2, column 0 (a): "about 1"`},
		{"a,b\nkg,m\n" + rows, Source{}, "header_rows: 2"},
		{"a,b\n" + rows + "a,b\n" + rows, Source{}, `line 5, column 0 (a): "a"`},
		{rows + "#DIV/0!,1\n" + rows, Source{}, `line 4, column 0: "#DIV/0!"`},
		{rows + "1,inf\n", Source{}, "line 4, column 1"},
		{rows + "1,1_0\n", Source{}, "line 4, column 1"},
		{rows + "7\n" + rows, Source{}, "line 4 has 1 cells"},
		{rows + "7,8,9\n" + rows, Source{}, "line 4 has 3 cells"},
		{rows + "\"7,8\n" + rows, Source{}, "line 4 opens a quote"},
		{rows + "\"7\"x,8\n", Source{}, "after a closing quote"},
		{"name,b\nx,1\ny,2\n", Source{}, "name it as id"},
		{"x\n1,5\n7,25\n", Source{}, "decimal: comma"},
		{"a\tb\n1,234\t2\n", Source{}, "decimal: point or decimal: comma"},
		{"a;b\n1.234;2\n", Source{}, "decimal: point or decimal: comma"},
		{"a;b\n1.5;2\n2,5;3\n", Source{}, "same decimal mark"},
		{"alpha,b\n" + rows, Source{Columns: []string{"alpah"}}, `did you mean "alpha"`},
		{"a,a\n" + rows, Source{Columns: []string{"a"}}, "both named"},
		{rows, Source{Columns: []string{"a"}}, "no header"},
		{rows, Source{Columns: []string{"2"}}, "no column 2"},
		{rows, Source{Columns: []string{"0:9"}}, "cannot reach 9"},
		{rows, Source{Columns: []string{"0", "-2"}}, "twice"},
		{rows, Source{Columns: []string{"1:1"}}, "leaves none"},
		{"a,b\n" + rows, Source{Transpose: true, Columns: []string{"0"}}, "is the header"},
		{rows, Source{Key: "x"}, "key does not apply"},
		{rows, Source{Shape: []int{2, 2}}, "have 4 values"},
		{gzipped(strings.Repeat(rows, 999))[:40], Source{}, "cut short"},
		{"\x89HDF\r\n", Source{}, "HDF5"},
		{"version https://git-lfs.github.com/spec/v1\n", Source{}, "git lfs pull"},
	} {
		_, _, err := load(t, files{"x.csv": c.content}, one(at("x.csv", c.src)))
		wantError(t, err, "x.csv", c.want)
	}
}

func TestLabelFiles(t *testing.T) {
	for _, c := range []struct {
		content string
		src     Source
		want    string
	}{
		{"cat\ndog\ncat\ndog\n", Source{}, "[cat dog] [0 1 0 1]"},
		{"kind\ncat\ndog \ncat\n\ndog\n", Source{}, "[cat dog] [0 1 0 1]"},
		{"Animals\n\nkind\ncat\ndog\ncat\ndog\ncat\ndog\n", Source{Limit: 4}, "[cat dog] [0 1 0 1]"},
		{"Animals\n\"\"\nkind\ncat\ndog\ncat\ndog\n", Source{}, "[cat dog] [0 1 0 1]"},
		{"big cat\nold dog\nbig cat\nold dog\n", Source{}, "[big cat old dog] [0 1 0 1]"},
		{"class 10\nclass 9\nclass 10\nclass 9\n", Source{}, "[class 9 class 10] [1 0 1 0]"},
		{"caf\xe9\nthe\ncafe\u0301\ncaf\xe9\n", Source{}, "[café the] [0 1 0 0]"},
		{"10\n-1\n+1.0\n1.000e+01\n", Source{}, "[-1 1 10] [2 0 1 2]"},
		{"\"x\"\n\"1\" \"a\"\n\"2\" \"b\"\n\"3\" \"a\"\n\"4\" \"b\"\n", Source{}, "[a b] [0 1 0 1]"},
		{"n,kind\n1,a\n2,b\n3,b\n4,a\n", Source{Columns: []string{"Kind"}}, "[a b] [0 1 1 0]"},
		{"z,y\n1,0\n0,1\n0,1\n1,0\n", Source{}, "[z y] [0 1 1 0]"},
		{"NA\nEU\nNA\nEU\n", Source{Missing: []string{"unknown"}}, "[EU NA] [1 0 1 0]"},
		{"a\nb\nc\nd\n", Source{}, "header on line 1"},
		{"y\na\nNA\na\nb\n", Source{}, "[a b] [0 -1 0 1]"},
		{"y\na\n\"\"\na\nb\n", Source{}, "[a b] [0 -1 0 1]"},
		{"y\r\na\r\n\r\na\r\nb\r\n", Source{}, "[a b] [0 -1 0 1]"},
		{"y\n\n2\n1\n\n", Source{}, "[1 2] [-1 1 0 -1]"},
		{"1\n\n\n2\n", Source{}, "[1 2] [0 -1 -1 1]"},
		{"1\n\n2\n", Source{}, "has 2 rows"},
		{"1\n-9\n2\n1\n", Source{Missing: []string{"-9"}}, "[1 2] [0 -1 1 0]"},
		{"z,y\n1,0\nNA,NA\n0,1\n1,0\n", Source{}, "[z y] [0 -1 1 0]"},
		{"z,y\n1,0\n0,0\n0,1\n1,0\n", Source{}, "where labels need one"},
		{"y\na\nNA\na\nNA\n", Source{}, `only the class "a"`},
		{"n,y\n1,\n2,\n3,\n4,\n", Source{Columns: []string{"y"}}, "a label for only 0 of the 4"},
		{"0.3\n1.7\n2.2\n0.9\n", Source{}, "measurements"},
		{"n,kind\n1,a\n2,b\n3,b\n4,a\n", Source{}, "2 columns (n, kind)"},
		{"a\nb\na\nb\n", Source{Classes: []string{"zebra"}}, "the classes are a, b"},
	} {
		r := one(File("x.csv"))
		r.Labels.Train = at("y.csv", c.src)
		set, _, err := load(t, files{"x.csv": strings.Repeat("5,5\n", 4+c.src.Limit/2), "y.csv": c.content}, r)
		if !strings.HasPrefix(c.want, "[") {
			wantError(t, err, c.want)
		} else if err != nil || fmt.Sprint(set.Classes, set.Train.Labels) != c.want {
			t.Errorf("%q: got %+v, %v; want %s", c.content, set, err, c.want)
		}
	}
}

// TestAgainstEncodingCSV reads back whatever the standard library writes.
func TestAgainstEncodingCSV(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var content strings.Builder
		w := csv.NewWriter(&content)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(rt, "separator"), rapid.Bool().Draw(rt, "CRLF")
		cols := rapid.IntRange(1, 4).Draw(rt, "columns")
		_ = w.Write([]string{"id", "a", "b", "c", "d"}[:1+cols])
		var ids []string
		var want [][]float64
		for i := range rapid.IntRange(1, 8).Draw(rt, "rows") {
			ids = append(ids, fmt.Sprintf("s%s%d", rapid.StringMatching(`[a-zé ,;"\n]{0,4}`).Draw(rt, "id"), i))
			want = append(want, rapid.SliceOfN(rapid.Float64Range(-1e9, 1e9), cols, cols).Draw(rt, "row"))
			record := []string{ids[i]}
			for j, x := range want[i] {
				record, want[i][j] = append(record, strconv.FormatFloat(x, 'e', -1, 64)), x+0
			}
			_ = w.Write(record)
		}
		w.Flush()
		set, _, err := load(t, files{"x.csv": content.String()}, one(at("x.csv", Source{ID: "id"})))
		if err != nil || printed(set.Train.Views[0]) != fmt.Sprint(want) || fmt.Sprint(set.Train.IDs) != fmt.Sprint(ids) {
			rt.Fatalf("%q gave %+v, %v", &content, set, err)
		}
	})
}
