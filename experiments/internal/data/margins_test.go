package data

import (
	"fmt"
	"strings"
	"testing"
)

// TestWhatSurroundsATable follows each refusal or warning with the advice that it gives.
func TestWhatSurroundsATable(t *testing.T) {
	const (
		want     = "[[1 2] [3 4] [5 6]]"
		rows     = "s1,1,2\ns2,3,4\ns3,5,6\n"
		pivot    = ",level,level\nhour,0,12\nmouse,,\n" + rows
		levels   = ",rna,rna\n,g1,g2\nsample,,\n" + rows
		units    = "id,a,b\n,kg,m\n" + rows
		numbered = "patient,5290,1029\n" + rows
		entrez   = "Entrez\tS1\tS2\tS3\n5290\t1\t3\t5\n1029\t2\t4\t6\n"
		spectra  = "nm;leaf 1;leaf 2;leaf 3\n400,5;1;3;5\n401,5;2;4;6\n"
		counts   = "# counted\nGeneid\tChr\tStart\tLength\tS1\tS2\tS3\ng1\tchr2\t50\t9\t1\t3\t5\ng2\tchrX\t70\t9\t2\t4\t6\n"
		taxa     = "taxon\tS1\tS2\tS3\tlineage\nt1\t1\t3\t5\tBacteria\nt2\t2\t4\t6\tArchaea\n"
		closed   = "id,a,b\n" + rows + "s4,7,8\ns5,9,0\n\n(5 rows)\nexported today\n"
		summed   = "id,a,b\n" + rows + "Mean,3,4\n"
		geo      = "!Series_title\t\"x\"\n\n!Sample_title\t\"a\"\t\"b\"\t\"c\"\n!series_matrix_table_begin\n" +
			"\"ID_REF\"\t\"GSM1\"\t\"GSM2\"\t\"GSM3\"\n\"1_at\"\t1\t3\t5\n\"2_at\"\t2\t4\t6\n!series_matrix_table_end\n"
	)
	measured := strings.Repeat("0.5,2.5,1.5\n1.5,0.5,4.5\n", 4)
	id := Source{ID: "0"}
	turned := func(annotations ...string) Source { return Source{ID: "0", Transpose: true, Annotations: annotations} }
	var counted strings.Builder
	for i := range 10 {
		fmt.Fprintf(&counted, "%d,0.5\n", i+1)
	}
	for i, c := range []struct {
		content string
		src     Source
		outcome
	}{
		{pivot, id, outcome{refusal: "header_rows: 3"}},
		{pivot, Source{ID: "mouse", HeaderRows: 3, Columns: []string{"level.0", "level.12"}}, outcome{rows: want}},
		{",level,level\nhour,0,12\n" + rows, Source{}, outcome{refusal: "header_rows: 2"}},
		{",level,level\nhour,0,12\n" + rows, Source{HeaderRows: 2}, outcome{rows: want}},
		{levels, id, outcome{refusal: "header_rows: 3"}},
		{levels, Source{HeaderRows: 3}, outcome{rows: want}},
		{levels, Source{ID: "0", Skip: new(2), Header: new(false)}, outcome{refusal: "skip: 3"}},
		{levels, Source{ID: "0", Skip: new(3), Header: new(false)}, outcome{rows: want}},
		{",a,b\nsample,,\n" + rows, Source{HeaderRows: 1}, outcome{rows: "[[NaN NaN] [1 2] [3 4] [5 6]]"}},
		{",a,b\ns0,,\n" + rows, Source{}, outcome{rows: "[[NaN NaN] [1 2] [3 4] [5 6]]"}},
		{units, Source{ID: "id"}, outcome{refusal: "header_rows: 2"}},
		{units, Source{ID: "id", HeaderRows: 2, Columns: []string{"a", "b"}}, outcome{rows: want}},
		{units, Source{HeaderRows: 5}, outcome{refusal: "lower header_rows"}},

		{",,a,b\n0,0,1,2\n0,1,3,4\n1,0,5,6\n", Source{}, outcome{rows: want, warning: "index: column 1"}},
		{",a,Unnamed: 0.1,b\n0,1,7,2\n1,3,8,4\n2,5,9,6\n", Source{}, outcome{rows: want, warning: "index: column 2"}},
		{"X,a\n" + counted.String(), Source{}, outcome{warning: "only counts the rows"}},

		{numbered, id, outcome{refusal: "header: true or header: false"}},
		{numbered, Source{ID: "0", Header: new(true)}, outcome{rows: want}},
		{"animal,5290,1029\n" + rows, id, outcome{warning: "header: true"}},
		{rows, id, outcome{rows: want}},
		{",5290,1029\n0,1,2\n1,3,4\n2,5,6\n", Source{}, outcome{refusal: "header: true or header: false"}},
		{",5290,1029\n0,1,2\n1,3,4\n2,5,6\n", Source{Header: new(true)}, outcome{rows: want}},
		{"\"5290\",\"1029\"\n1,2\n3,4\n", Source{}, outcome{refusal: "header: true or header: false"}},
		{",2\n3,4\n5,6\n9,1\n", Source{}, outcome{rows: "[[NaN 2] [3 4] [5 6] [9 1]]"}},
		{"patient_id,a\n104,1\n", Source{}, outcome{warning: `"patient_id" is read as a feature`}},
		{",a,b\n,mean,mean\ngroup,,\n" + rows, Source{}, outcome{refusal: "header_rows: 3"}},
		{"5290\t1029\ns1\t1\t2\ns2\t3\t4\ns3\t5\t6\n", Source{}, outcome{refusal: "set header: true"}},
		{"5290\t1029\ns1\t1\t2\ns2\t3\t4\ns3\t5\t6\n", Source{Header: new(true)}, outcome{rows: want}},
		{"5290,1029,77\n" + measured, Source{}, outcome{warning: "header: true"}},
		{"5290,1029,77\n" + measured, Source{Header: new(false)}, outcome{}},
		{"a,a,b\n0,12,6\n" + measured, Source{}, outcome{warning: "header_rows: 2"}},
		{measured, Source{}, outcome{}},

		{entrez, turned(), outcome{refusal: "annotations: [0]"}},
		{entrez, turned("0"), outcome{rows: want}},
		{entrez, turned("none"), outcome{rows: "[[5290 1029] [1 2] [3 4] [5 6]]"}},
		{spectra, turned(), outcome{warning: "annotations: [0]"}},
		{spectra, turned("nm"), outcome{rows: want}},
		{counts, turned(), outcome{refusal: "annotations: [1, 2, 3]"}},
		{counts, turned("1", "2", "3"), outcome{rows: want}},
		{counts, Source{Transpose: true, Annotations: []string{":4"}, Columns: []string{"g2"}}, outcome{rows: "[[2] [4] [6]]"}},
		{counts, Source{Transpose: true, Annotations: []string{":4"}, Columns: []string{"S1"}}, outcome{refusal: "the columns are the features"}},
		{counts, Source{Annotations: []string{"1"}}, outcome{refusal: "goes with transpose"}},
		{taxa, turned(), outcome{refusal: "annotations: [4]"}},
		{taxa, turned("4"), outcome{rows: want}},
		{"S1,S2,S3\n1,3,5\n2,4,6\n", turned(), outcome{rows: want}},
		{"liver,brain,skin\n1,3,5\n2,4,6\n", turned(), outcome{rows: want}},
		{"compound,mass,S1,S2,S3,padj\nc1,2.5,1,3,5,0.2\nc2,1.5,2,4,6,0.2\n", turned(), outcome{warning: "annotations: [1, 5]"}},
		{counted.String(), Source{Transpose: true}, outcome{warning: "annotations: [0]"}},
		{geo, turned(), outcome{rows: want}},

		{closed, id, outcome{refusal: "footer: 2"}},
		{closed, Source{ID: "0", Footer: 2}, outcome{rows: "[[1 2] [3 4] [5 6] [7 8] [9 0]]"}},
		{closed, Source{Footer: 8}, outcome{refusal: "lower footer"}},
		{summed, id, outcome{warning: "footer: 1"}},
		{summed, Source{ID: "0", Footer: 1}, outcome{rows: want}},
		{"id,a,b\n" + rows + "Source: our lab,,\n", id, outcome{warning: "footer: 1"}},
		{"id,a,b\n" + rows + "Mean,3,4.1\nSEM,1,1\nN,3,3\n", id, outcome{warning: "footer: 3"}},
		{"id,a,b\ns1,1,2\nNorth Total,1,2\ns2,3,4\n", id, outcome{warning: "line 3 (North Total)"}},
		{"id,a,b\n" + rows + "id,a,b\n" + rows, Source{Columns: []string{"1:"}}, outcome{refusal: "remove the repeated header"}},
		{"a,b\n1,.\n3,4\n5,6\n", Source{}, outcome{refusal: "list it under missing"}},

		{"a,b\n\"1,200\",61.5\n", Source{}, outcome{rows: "[[1200 61.5]]"}},
		{"a\tb\n1,200\t61.5\n", Source{}, outcome{rows: "[[1200 61.5]]", warning: "decimal: point"}},
		{"a\tb\n1,200\t61.5\n", Source{Decimal: "point"}, outcome{rows: "[[1200 61.5]]"}},

		{"3 12:33\n4 9:05\n", Source{}, outcome{refusal: "format: table or format: svmlight"}},
		{"3 12:33\n4 9:05\n", Source{Format: "table", Columns: []string{"0"}}, outcome{rows: "[[3] [4]]"}},
		{"3 1:33\n3 2:05\n", Source{Format: "svmlight"}, outcome{rows: "[[33 0] [0 5]]"}},
		{"n at\n3 12:33\n4 9:05\n", Source{Columns: []string{"n"}}, outcome{rows: "[[3] [4]]"}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { c.check(t, files{"x.txt": c.content}, one(at("x.txt", c.src))) })
	}
}
