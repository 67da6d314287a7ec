"""Writes Excel workbooks into a folder with openpyxl."""

import datetime
import os
import sys
import zipfile
from typing import Any

import openpyxl
from openpyxl.chart import BarChart
from openpyxl.utils.datetime import CALENDAR_MAC_1904

os.chdir(sys.argv[1])
book = openpyxl.Workbook()


def add(name: str, *rows: list[Any], formats: dict[str, str] | None = None) -> Any:
    sheet = book.create_sheet(name)
    for row in rows:
        sheet.append(row)
    for column, code in (formats or {}).items():
        for cell in sheet[column]:
            cell.number_format = code
    return sheet


def rewrite(source: str, target: str, changes: dict[str, str]) -> None:
    """Copies a workbook with changes to its XML, for what only Excel itself would write."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode().replace(" />", "/>").replace("<v/>", "<v></v>")
            for before, after in changes.items():
                xml = xml.replace(before, after)
            new.writestr(name, xml)


titled = add("Titled", ["Blood tests"], [], ["id", 'dose, "mg"', "é"], ["a", 1.5, None], ["b", "NA", "7"], [])
titled.append(["c", -2, 3])
titled.append(["Total", -0.5, 10])
titled.merge_cells("A1:C1")
titled["A20"].number_format = "0.00"
book.create_sheet("Secret").sheet_state = "hidden"
book["Secret"].append([1, 2])
book.create_chartsheet("Chart").add_chart(BarChart())
book.save("one.xlsx")

amounts = {"A": "0%", "B": '0.0 "days"', "C": "[$€-407]#,##0", "D": "0.0E+00", "E": "[Red]0\\m", "F": "00", "G": ";;;"}
add("Formats", [0.256, 1.25, 1234.5, 1 / 3, 2.5, 1.5, 4], [0.5, 2, 1e15 + 1, 1e-20, 3, 2, 5], formats=amounts)
day, noon = datetime.date(2020, 1, 2), datetime.datetime(2021, 3, 4, 12, 30)
kinds = {"B": "mm-dd-yy", "C": "d mmm yyyy", "D": "0000", "F": "hh:mm", "G": "0.00", "H": "@"}
header = ["x", "built in", "custom", "code", "flag", "time", "dose", "text"]
first = [1, day, noon, 7, True, datetime.time(9, 5), 0.1, "007"]
add("Kinds", header, first, [2, noon, day, 12, False, datetime.time(17), 2, "1e3"], formats=kinds)
add("Offset", [], [None, None, "a", "b"], [None, None, 1, 2], [None, None, 3, 4])
add("Column", ["kind"], ["a"], [], ["b"], ["a"])
add("Gap", ["x"], [1.5], [], [2], [7])
add("Square", [1, 2], [3, 4], [5, 6], [7, 9])
add("Commas", ["a", "b"], [1.234, "2,5"], [3.5, "1.000"])
add("Formulas", ["a", "b", "c"], [1, "=A2*2", '=""'], [3, "=A3*2", 5])
add("Errors", ["a", "b"], [1, 2], [3, "#DIV/0!"])
merged = add("Merged", ["a", "b"], [1, 2], [None, 4], [5, 6])
merged.merge_cells("A2:A3")
merged.row_dimensions[4].hidden = True
merged.column_dimensions["B"].hidden = True
book.save("many.xlsx")
book.epoch = CALENDAR_MAC_1904
book.save("mac.xlsx")

results = {"A2*2</f><v>": "A2*2</f><v>2", "A3*2</f><v>": "A3*2</f><v>6", '"C2"><f>': '"C2" t="str"><f>'}
rewrite("many.xlsx", "calculated.xlsx", results | {' fullCalcOnLoad="1"': ""})
rewrite("many.xlsx", "zeros.xlsx", {"</f><v>": "</f><v>0"})  # as XlsxWriter leaves formulas
rewrite("one.xlsx", "broken.xlsx", {'<row r="7">': '<row r="7"><'})
rewrite("one.xlsx", "stored.xlsx", {})
