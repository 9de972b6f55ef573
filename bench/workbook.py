"""Writes one sheet as Excel lays it out, with shared strings and dates as styled numbers.

DuckDB needs a download to write a workbook, and Python's libraries take minutes over millions of cells.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from string import ascii_uppercase
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
TYPES = "application/vnd.openxmlformats-"
PARTS = {"worksheet": "worksheets/sheet1.xml", "styles": "styles.xml", "sharedStrings": "sharedStrings.xml"}
DAY_ZERO = date(1899, 12, 30)


def relationships(targets: dict[str, str]) -> str:
    items = "".join(
        f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{items}</Relationships>'


def fixed_parts() -> dict[str, str]:
    overrides = "".join(
        f'<Override PartName="/xl/{part}" ContentType="{TYPES}officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, part in {"sheet.main": "workbook.xml", **PARTS}.items()
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{TYPES}package.relationships+xml"/>{overrides}</Types>',
        "_rels/.rels": relationships({"officeDocument": "xl/workbook.xml"}),
        "xl/_rels/workbook.xml.rels": relationships(PARTS),
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}">'
        '<sheets><sheet name="Sheet1" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f'<styleSheet {MAIN}><cellXfs count="2">'
        '<xf numFmtId="0"/><xf numFmtId="14" applyNumberFormat="1"/></cellXfs></styleSheet>',
    }


def write_workbook(path: Path, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Takes up to 26 columns of text, dates and numbers."""
    strings: dict[str, int] = {}
    letters = ascii_uppercase[: len(names)]

    def cell(place: str, value: object) -> str:
        if isinstance(value, str):
            return f'<c r="{place}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'
        if isinstance(value, date):
            return f'<c r="{place}" s="1"><v>{(value - DAY_ZERO).days}</v></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name, xml in fixed_parts().items():
            book.writestr(name, xml)
        with TextIOWrapper(book.open(f"xl/{PARTS['worksheet']}", "w"), encoding="utf-8") as sheet:
            sheet.write(f"<worksheet {MAIN}><sheetData>")
            for n, row in enumerate(chain([names], rows), 1):
                cells = "".join(cell(f"{letter}{n}", v) for letter, v in zip(letters, row, strict=True))
                sheet.write(f'<row r="{n}">{cells}</row>')
            sheet.write("</sheetData></worksheet>")
        items = "".join(f'<si><t xml:space="preserve">{escape(text)}</t></si>' for text in strings)
        book.writestr(f"xl/{PARTS['sharedStrings']}", f"<sst {MAIN}>{items}</sst>")
