package data

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWorkbooks(t *testing.T) {
	dir := folder(t.TempDir())
	python(t, "openpyxl", "workbooks.py", string(dir))
	t.Run("as CSV", dir.likeCSV)
	t.Run("labels", dir.shownLabels)
	t.Run("one column", func(t *testing.T) {
		r := Request{Views: []View{{Train: at("many.xlsx", Source{Key: "Gap"})}, {Train: at("many.xlsx", Source{Key: "Square"})}}}
		same(t, printed(dir.mustLoad(t, r).Train.Views[0]), "[[1.5] [NaN] [2] [7]]")
		r.Labels.Train = at("many.xlsx", Source{Key: "Column", Classes: []string{"a", "b"}})
		same(t, labelsOf(dir.mustLoad(t, r)), []string{"a", "b", "a"})
	})
	t.Run("warnings", func(t *testing.T) {
		_, log, _ := dir.load(one(at("many.xlsx", Source{Key: "Merged"})))
		for _, want := range []string{"sheet Merged", "A2:A3", "such as row 4", "such as B"} {
			same(t, strings.Contains(log, want), true)
		}
		_, log, _ = dir.load(one(at("one.xlsx", Source{ID: "id"})))
		same(t, strings.Contains(log, "merged"), false)
	})
	t.Run("refusals", dir.workbookRefusals)
	t.Run("damage", func(t *testing.T) { dir.damage(t, "one.xlsx", one(at("damaged", Source{ID: "id"}))) })
}

func (f folder) likeCSV(t *testing.T) {
	const titled = "Blood tests,,\n,,\nid,\"dose, \"\"mg\"\"\",é\na,1.5,\nb,NA,7\n,,\nc,-2,3\nTotal,-0.5,10\n"
	for _, c := range []struct {
		path, sheet string
		src         Source
		csv         string
	}{
		{"one.xlsx", "", Source{ID: "id"}, titled},
		{"many.xlsx", "titled", Source{Skip: new(2), Columns: []string{"é"}, Missing: []string{"7"}}, titled},
		{"one.xlsx", "Secret", Source{}, "1,2\n"},
		{"many.xlsx", "Formats", Source{}, "0.256,1.25,1234.5,0.3333333333333333,2.5,1.5,4\n0.5,2,1000000000000001,1e-20,3,2,5\n"},
		{"many.xlsx", "Kinds", Source{Columns: []string{"flag", "code"}}, "flag,code\nTRUE,0007\nFALSE,0012\n"},
		{"many.xlsx", "Offset", Source{}, "a,b\n1,2\n3,4\n"},
		{"many.xlsx", "Offset", Source{Transpose: true, ID: "0"}, "a,b\n1,2\n3,4\n"},
		{"many.xlsx", "Commas", Source{Decimal: "comma"}, "a;b\n1,234;2,5\n3,5;1.000\n"},
		{"many.xlsx", "Merged", Source{}, "a,b\n1,2\n,4\n5,6\n"},
		{"many.xlsx", "Errors", Source{Missing: []string{"#DIV/0!"}}, "a,b\n1,2\n3,#DIV/0!\n"},
		{"calculated.xlsx", "Formulas", Source{}, "a,b,c\n1,2,\n3,6,5\n"},
	} {
		want := mustLoad(t, files{"x.csv": c.csv}, one(at("x.csv", c.src))).Train
		c.src.Key = c.sheet
		got := f.mustLoad(t, one(at(c.path, c.src))).Train
		same(t, printed(got.Views[0]), printed(want.Views[0]))
		same(t, got.Views[0].Columns, want.Views[0].Columns)
		same(t, got.IDs, want.IDs)
	}
}

func (f folder) shownLabels(t *testing.T) {
	for column, want := range map[string][]string{
		"built in": {"2020-01-02", "2021-03-04 12:30:00"},
		"custom":   {"2021-03-04 12:30:00", "2020-01-02"},
		"code":     {"0007", "0012"},
		"flag":     {"TRUE", "FALSE"},
		"time":     {"09:05", "17:00"},
		"dose":     {"0.1", "2"},
		"text":     {"007", "1e3"},
	} {
		for _, path := range []string{"many.xlsx", "mac.xlsx"} {
			same(t, f.mustLoad(t, one(at(path, Source{Key: "Kinds", ID: column, Columns: []string{"x"}}))).Train.IDs, want)
		}
	}
}

func (f folder) workbookRefusals(t *testing.T) {
	// In an archive that is not compressed, only the checksum shows a changed digit.
	stored, err := os.ReadFile(filepath.Join(string(f), "stored.xlsx"))
	if err != nil {
		t.Fatal(err)
	}
	others := write(t, files{"changed.xlsx": strings.Replace(string(stored), "<v>1.5", "<v>2.5", 1), "old.xls": "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"})
	for _, c := range []struct {
		path string
		src  Source
		want string
	}{
		{"many.xlsx", Source{}, "Sheet (empty), Titled, Secret (hidden), Chart (empty), Formats"},
		{"many.xlsx", Source{Key: "Data"}, `no sheet "Data"`},
		{"many.xlsx", Source{Key: "Sheet"}, "is empty"},
		{"many.xlsx", Source{Key: "Formulas"}, "formula in B2"},
		{"zeros.xlsx", Source{Key: "Formulas"}, "formula in B2"},
		{"many.xlsx", Source{Key: "Errors"}, `line 3, column 1 (b): "#DIV/0!"`},
		{"many.xlsx", Source{Key: "Kinds"}, `"2020-01-02" is not a number`},
		{"one.xlsx", Source{Separator: ";"}, "separator does not apply"},
		{"broken.xlsx", Source{}, "not a sound workbook"},
		{filepath.Join(others, "changed.xlsx"), Source{}, "checksum"},
		{filepath.Join(others, "old.xls"), Source{}, "(.xls)"},
	} {
		_, _, err := f.load(one(at(c.path, c.src)))
		wantError(t, err, c.path, c.want)
	}
}
