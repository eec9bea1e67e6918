"""Adding a model, importing a file and typing a case in, through the real window."""

import tomllib

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from casework.database import Database
from tests.engine.kinds import owner
from tests.gui.handler import CONTROL, Handler
from workflows.desk import Desk


@pytest.fixture
def handler(qapp, tmp_path):
    person = Handler(tmp_path / "workspace")
    yield person
    person.close()


def stored(tmp_path):
    database = Database(str(tmp_path / "workspace"))
    try:
        with Desk(database).store.reading() as reader:
            return {case.id: case for case in reader.every_case()}
    finally:
        database.close()


def give_path(handler, name, path):
    handler.control(name).setText(str(path))


def test_an_import_is_previewed_and_its_columns_and_dates_are_settled_there(handler, lender, tmp_path):
    rows = lender.cases[:5].assign(date="03/04/2027").rename(columns={"id": "Antrag", "debt": "DTI"})
    rows["late"] = rows["late"].astype(object).where(rows.index != 4, "often")
    rows.to_excel(tmp_path / "rows.xlsx", index=False)
    handler.press(Qt.Key.Key_I, CONTROL)
    give_path(handler, "Pack folder", lender.folder)
    give_path(handler, "Decisions file", tmp_path / "rows.xlsx")
    handler.settle(lambda: "Choose a column for: Reference" in handler.screen())
    assert not handler.control("Import").isEnabled()
    handler.choose("Reference", "Antrag")
    assert "could have the day or the month first" in handler.screen()
    handler.choose("Dates", "Day first")
    assert "Choose a column for: Debt." in handler.screen()
    handler.choose("Debt", "DTI")
    assert "row 6, column “late”: “often” is not a number" in handler.screen()
    grid = handler.control("Preview")
    first = {grid.horizontalHeaderItem(at).text(): grid.item(0, at).text() for at in range(grid.columnCount())}
    assert (first["Reference"], first["Date"], first["Debt"]) == ("A0", "Apr 3, 2027", f"{rows.DTI[0]:g}%")
    handler.click("Import")
    assert "“often”" in handler.control("Rows that were not imported").toPlainText()
    assert [case.finding.score for case in stored(tmp_path).values()] == list(lender.predict(lender.cases[:4]))


def test_a_typed_case_is_scored_and_a_slip_keeps_what_was_typed(handler, lender, tmp_path):
    def type_in(debt):
        handler.press(Qt.Key.Key_N, CONTROL)
        if not handler.control("Pack folder").text():
            give_path(handler, "Pack folder", lender.folder)
        handler.settle(lambda: handler.control("Add the case").isEnabled())
        for name, text in {"Reference": "007", "Name": "Pat Lee", "Debt": debt, "Late": "2", "History": "30"}.items():
            handler.type(name, text)
        handler.choose("Home", "Rent")
        handler.click("Add the case")

    type_in("high")
    assert "Debt: “high” is not a number" in handler.screen()
    handler.type("Debt", "55%")
    handler.control("Debt").setFocus()
    handler.press(Qt.Key.Key_Tab)
    assert handler.control("Income").hasFocus()
    handler.press(Qt.Key.Key_Return)
    case = stored(tmp_path)["007"]
    typed = lender.cases[:1].assign(debt=55.0, income=float("nan"), late=2.0, history=30.0, home="Rent")
    assert (case.decision.name, case.finding.score) == ("Pat Lee", lender.predict(typed)[0])
    type_in("12")
    assert "There is a case 007 already" in handler.screen()


def test_a_typed_renewal_has_two_terms(handler, tmp_path):
    insurer = owner(tmp_path / "pack", "gamma")
    tariff = {key: insurer.spec["models"][0][key] for key in ("version", "file", "reference")}
    insurer.save(kind="premium", sector="insurance", final=None, rules=None, models=[tariff])
    handler.press(Qt.Key.Key_N, CONTROL)
    give_path(handler, "Pack folder", insurer.folder)
    handler.settle(lambda: handler.control("Add the case").isEnabled())
    handler.type("Reference", "P1")
    for title, year, debt in (("The term before", 2026, 10.0), ("The term to explain", 2027, 60.0)):
        facts = insurer.cases[:1].assign(debt=debt, income=None, late=None, history=None, home=None)
        texts = {"Date": f"{year}-01-01", "Premium": f"{insurer.predict(facts)[0]:.2f}", "Debt": str(debt)}
        for box in handler.control(title).findChildren(QLineEdit):
            box.setText(texts.get(box.accessibleName(), ""))
    handler.click("Add the case")
    walk = stored(tmp_path)["P1"].finding
    assert ([line.code for line in walk.lines], walk.holds) == (["debt"], ())


def test_the_wizard_drafts_a_pack_and_checks_it(handler, lender, tmp_path):
    handler.window.menus.add_model()
    handler.settle()
    give_path(handler, "Model file", lender.folder / "pack.toml")
    give_path(handler, "Past applicants or policies", lender.folder / "reference.csv")
    handler.click("Next")
    assert "is not a LightGBM text model" in handler.screen()
    give_path(handler, "Model file", lender.folder / "model.txt")
    handler.click("Next")
    assert "Likely special codes in: history." in handler.screen()
    handler.click("Write the pack")
    assert "Choose a folder for the pack." in handler.screen()
    give_path(handler, "Folder for the pack", tmp_path / "draft")
    for name, text in {"Cut-off": "0.4", "Sender": "Example Bank", "Sender's address": "1 High Street"}.items():
        handler.type(name, text)
    for name, text in {"Approved outputs": "Below", "A credit bureau's data is used": "No", "Law": "Singapore"}.items():
        handler.choose(name, text)
    handler.click("Write the pack")
    assert "agrees with lightgbm" in handler.control("The pack is drafted").toPlainText()
    settings = tomllib.loads((tmp_path / "draft/pack.toml").read_text("utf-8"))
    assert (settings["regime"], settings["currency"], settings["models"][0]["cutoff"]) == ("sg", "SGD", 0.4)
