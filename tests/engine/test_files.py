"""A decisions file as people save it reads as the clean one does, or the message says what would settle it."""

import csv
import datetime
import gzip
import io

import openpyxl
import pandas as pd
import pytest

from engine.decisions import BadRow
from engine.errors import InputError
from engine.pack import Pack
from tests.support import loans

HEADER = ["id", "name", "address", "date", "debt", "income", "late", "history", "home"]
ROWS = [
    ["007", "Zoë Müller", "1 Rue Haute\nLiège", "2027-03-04", "41.5", "1234.5", "0", "-7", "Rent"],
    ["008", "O'Neil, Pat", "2 Main St\nSpringfield", "2027-01-31", "12", "45000", "2", "30", "Own"],
    ["009", "Ann Lee", "3 Elm Rd\nLeeds", "2027-02-15", "60.25", "", "1", "12", ""],
]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return Pack.open(loans(tmp_path_factory.mktemp("pack")).folder)


@pytest.fixture
def read(pack, tmp_path):
    def read(content, **settings):
        (tmp_path / "rows").write_bytes(content)
        spec = pack.spec.model_copy(update={"input": pack.spec.input.model_copy(update=settings)})
        return pack.read_decisions(tmp_path / "rows", spec)

    return read


def text(rows=(HEADER, *ROWS), encoding="utf-8", **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue().encode(encoding)


def changed(**columns):
    return [
        HEADER,
        *(
            [columns.get(name, [cell] * 3)[at] for name, cell in zip(HEADER, row, strict=True)]
            for at, row in enumerate(ROWS)
        ),
    ]


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes about the export"])
    sheet = book.create_sheet()
    for row in (["Declines, March"], [], HEADER):
        sheet.append(row)
    for identifier, name, address, date, debt, *numbers, home in ROWS:
        typed = [float(number) if number else None for number in numbers]
        sheet.append(
            [int(identifier), name, address, datetime.date.fromisoformat(date), float(debt) / 100, *typed, home]
        )
        sheet.cell(sheet.max_row, 1).number_format, sheet.cell(sheet.max_row, 5).number_format = "000", "0.00%"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


VARIANTS = {
    "tabs in UTF-16": lambda: text(encoding="utf-16", delimiter="\t"),
    "Windows text": lambda: text(encoding="cp1252"),
    "byte order mark": lambda: text(encoding="utf-8-sig", quoting=csv.QUOTE_ALL),
    "decimal commas": lambda: text(
        changed(debt=["41,5", "12", "60,25"], income=["1.234,50 €", "45.000", ""]), delimiter=";"
    ),
    "signs": lambda: text(changed(debt=["41.5%", "12 %", "60.25%"], income=["$1,234.50", "$45,000", "N/A"])),
    "title and empty rows": lambda: text([["Declines, March"], [], HEADER, ROWS[0], [""] * 9, *ROWS[1:], []]),
    "headings": lambda: text([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "dates": lambda: text(changed(date=["4 March 2027", "31/01/2027", "Feb 15, 2027"])),
    "an order that other dates prove": lambda: text(changed(date=["04/03/2027", "31/01/2027", "15/02/2027"])),
    "typed forms": lambda: text(changed(history=["7-", "３０", "+12"])),
    "other columns": lambda: text([["note", *HEADER[::-1]], *(["x", *row[::-1]] for row in ROWS)]),
    "gzip": lambda: gzip.compress(text()),
    "workbook": workbook,
    "Parquet": lambda: pd.read_csv(io.BytesIO(text()), dtype={"id": str}, parse_dates=["date"]).to_parquet(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(read, variant):
    clean = read(text())
    assert (clean[0].id, clean[0].name, clean[0].date, clean[0].facts["income"]) == (
        "007",
        "Zoë Müller",
        datetime.date(2027, 3, 4),
        1234.5,
    )
    assert read(VARIANTS[variant]()) == clean


def test_categories_in_other_case_and_spacing_score_the_same(read, pack):
    assert pack.explain(read(text(changed(home=[" RENT", "own ", "NA"])))) == pack.explain(read(text()))


def test_what_is_ambiguous_names_the_setting_that_settles_it(read):
    dates = text(changed(date=["03/04/2027"] * 3))
    assert "row 2, column “date”: “03/04/2027” could have the day or the month first" in read(dates)[0].problem
    assert read(dates, dates="day-first")[0].date == datetime.date(2027, 4, 3)
    assert type(read(text(changed(date=["03/04/2027", "31/01/2027", "02/15/2027"])))[0]) is BadRow
    numbers = text(changed(debt=["41", "12", "60"], income=["1,234", "5", ""]))
    with pytest.raises(InputError, match=r"row 2, column “income”: in “1,234”.*\[input\] decimal"):
        read(numbers)
    assert [read(numbers, decimal=mark)[0].facts["income"] for mark in ("point", "comma")] == [1234, 1.234]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"010,Bo,Here,2027-01-01,lots,1,1,1,Own", "“lots” is not a number"),
        (b"010,Bo,Here,2027-01-01,1,11,11.11,1,1,Own", "it has 10 cells"),
        (b'010,"Bo" Li,Here,2027-01-01,1,1,1,1,Own', "a quotation mark is out of place"),
        (b'010,"Bo,Here,2027-01-01,1,1,1,1,Own', "a quotation mark is out of place"),
    ],
)
def test_one_bad_row_does_not_stop_the_rest(read, line, message):
    bad, *rest = read(text([HEADER]) + line + b"\r\n" + text(ROWS))
    assert (type(bad), bad.id, rest) == (BadRow, "010", read(text()))
    assert "row 2" in bad.problem
    assert message in bad.problem


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            {"Address Line 1": "1 Main St", "Address Line 2": "Apt 4", "City": "Salem", "State": "MA", "ZIP": "01970"},
            ("1 Main St", "Apt 4", "Salem, MA 01970"),
        ),
        ({"address": "1 Main St", "city": "Salem", "postcode": "01970"}, ("1 Main St", "Salem 01970")),
        ({"address1": "1 Main St", "address2": "", "address3": "Salem"}, ("1 Main St", "Salem")),
        ({"address": "1 Main St\nSalem, MA", "city": "Salem", "state": "MA"}, ("1 Main St", "Salem, MA")),
        ({"address": "1 Main St, Salem", "state": "active"}, ("1 Main St, Salem",)),
    ],
)
def test_an_address_in_several_columns(read, columns, expected):
    (row,) = read(text([["id", *HEADER[4:], *columns], ["1", *ROWS[0][4:], *columns.values()]]))
    assert row.applicants[0].address == expected


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("engine.limits.FILE_MEGABYTES", "has 1 megabytes, and the limit is 0"),
        ("engine.tables.ROWS", "has more than 0 rows"),
        ("engine.manifest.FEATURES", "has 5 features, and the limit is 0"),
        ("engine.limits.TREES", "has 25 trees, and the limit is 0"),
    ],
)
def test_past_a_limit_the_refusal_gives_it(lender, monkeypatch, limit, message):
    monkeypatch.setattr(limit, 0)
    with pytest.raises(InputError, match=message):
        lender.explain()


def test_a_reference_is_parsed_once_for_each_content_and_reading(lender, monkeypatch):
    first = Pack.open(lender.folder).reference(None).columns
    monkeypatch.setattr("engine.reference.read_table", lambda *_: pytest.fail("parsed again"))
    assert Pack.open(lender.folder).reference(None).columns == first
    with pytest.raises(pytest.fail.Exception):
        Pack.open(lender.save(columns={"debt": "late"}).folder).reference(None)
