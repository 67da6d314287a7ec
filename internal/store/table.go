package store

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// WriteTable writes a CSV file. A cell is a string, a bool (0 or 1), an int or a float; NaN is an empty cell.
func WriteTable(path string, header []string, rows [][]any) error {
	return WriteFile(path, func(w io.Writer) error {
		out := csv.NewWriter(w)
		record := make([]string, 0, len(header))
		for _, name := range header {
			record = append(record, Cell(name))
		}
		if err := out.Write(record); err != nil {
			return err
		}
		for _, row := range rows {
			record = record[:0]
			for _, value := range row {
				record = append(record, Cell(value))
			}
			if err := out.Write(record); err != nil {
				return err
			}
		}
		out.Flush()
		return out.Error()
	})
}

// Cell spells a value for a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe before it.
func Cell(value any) string {
	switch v := value.(type) {
	case string:
		if v == "" || !strings.ContainsRune("=+-@\t\r", rune(v[0])) {
			return v
		}
		if _, err := strconv.ParseFloat(v, 64); err == nil {
			return v
		}
		return "'" + v
	case bool:
		if v {
			return "1"
		}
		return "0"
	case float64:
		if math.IsNaN(v) {
			return ""
		}
	}
	return fmt.Sprint(value)
}
