import hashlib
import json
import zipfile
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from tests.samples import complete_lender, declined_ids, read_csv
from tests.support import pdf_text


@pytest.fixture
def at(run, tmp_path):
    """Commands on one workspace."""
    return lambda *arguments, **options: run(*arguments, "--workspace", tmp_path / "workspace", **options)


def issued(at, tmp_path, *arguments):
    return pdf_text(Path(at("issue", *arguments, "--out", tmp_path / "out").out.strip()))


def state(at, case):
    return next(
        line.split(",")[3] for line in at("queue", "--scope", "all").out.splitlines() if line.startswith(f"{case},")
    )


def test_a_contest_from_receipt_to_the_ombudsman(tmp_path, at):
    lender = complete_lender(tmp_path / "pack").save(regime="uk")
    case = next(
        c for c in declined_ids(lender) if lender.approves(lender.cases[lender.cases.id == c].assign(debt=5.0))[0]
    )
    at("import", lender.folder, lender.decisions)
    assert state(at, case) == "to-send"
    assert "We cannot approve" in issued(at, tmp_path, case)
    at("contest", "close", case, "--outcome", "upheld", "--note", "Early", status=2)
    opening = (
        "contest",
        "open",
        case,
        "--received",
        "2027-01-04",
        "--grounds",
        "My debts are lower",
        "--channel",
        "phone",
    )
    assert "March 1, 2027" in at(*opening, "--vulnerability", "health").err
    assert "open contest since 2027-01-04" in at(*opening, status=2).err
    assert "We have received your complaint" in issued(at, tmp_path, case)
    assert state(at, case) == "acknowledged"

    corrected = at("correct", case, "--set", "debt", "5%", "--evidence", "Bank statement").out
    assert "As decided: Declined" in corrected
    assert "With the corrected facts: Approved" in corrected
    at(
        "contest",
        "close",
        case,
        "--outcome",
        "upheld",
        "--note",
        "Debts were wrong",
        "--decision",
        "overturned",
        "--redress",
        "50",
        "--root-cause",
        "bureau-data",
    )
    assert state(at, case) == "to-answer"
    response = issued(at, tmp_path, case)
    assert all(
        phrase in response
        for phrase in ("We agree", "reversed", "$50.00", "now 5%", "Your application passes", "Ombudsman")
    )
    assert state(at, case) == "closed"

    at("contest", "refer", case, "--reference", "FOS-1")
    assert state(at, case) == "referred"
    at("contest", "rule-on", case, "--outcome", "not-upheld")
    at("register", "--out", tmp_path / "register.csv")
    (row,) = read_csv(tmp_path / "register.csv")
    expected = {
        "id": case,
        "received": "2027-01-04",
        "due": "2027-03-01",
        "grounds": "My debts are lower",
        "outcome": "upheld",
    }
    expected |= {
        "note": "Debts were wrong",
        "decision": "overturned",
        "redress": "50.00",
        "referral_outcome": "not-upheld",
    }
    assert expected.items() <= row.items()
    counts = {line["measure"]: line["value"] for line in read_csv(tmp_path / "register-counts.csv")}
    assert [counts[name] for name in ("opened", "upheld or partly upheld", "opened, customer vulnerable")] == ["1"] * 3
    at("contest", "reopen", case, "--reason", "More evidence")
    assert state(at, case) == "reopened"


def test_text_stays_text_in_every_export(lender, at, run, tmp_path):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@cmd"]
    lender.cases.loc[:3, "id"], lender.cases.loc[:3, "name"] = formulas, formulas
    at("import", lender.save().folder, lender.decisions)
    for formula in formulas:
        run(
            "contest",
            "open",
            "--received",
            "2027-01-04",
            f"--grounds={formula}",
            "--workspace",
            tmp_path / "workspace",
            "--",
            formula,
        )
    for name in ("register.csv", "register.xlsx"):
        at("register", "--out", tmp_path / name)
    run("letters", lender.folder, lender.decisions, "--out", tmp_path / "out", "--id=@cmd")
    cells = [
        cell
        for name in ("register.csv", "out/manifest.csv")
        for row in read_csv(tmp_path / name)
        for cell in row.values()
    ]
    cells += [cell for line in at("queue").out.splitlines() for cell in line.split(",")]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    sheet = openpyxl.load_workbook(tmp_path / "register.xlsx")["Register"]
    assert {(cell.value, cell.data_type) for cell in sheet["D"][1:]} == {(formula, "s") for formula in formulas}


def test_the_case_file_has_the_letter_as_sent_and_nobody_elses_data(lender, at, tmp_path):
    case, other = declined_ids(lender)[:2]
    lender.cases = lender.cases.assign(
        name="Person " + lender.cases.id + ".",
        joint_name="Joint Person",
        joint_address="9 Road",
        joint_credit_score=777,
    )
    at("import", lender.save().folder, lender.decisions)
    sent = Path(at("issue", case, "--out", tmp_path).out.strip()).read_bytes()
    assert "Joint Person" in issued(at, tmp_path, case)
    at("issue", other, "--out", tmp_path)
    (tmp_path / "proof.txt").write_text("Proof")
    at("attach", case, tmp_path / "proof.txt")
    at("case-file", case, "--out", tmp_path / "case.zip", "--second-opinion")
    with zipfile.ZipFile(tmp_path / "case.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert [content for name, content in files.items() if name.startswith("letters/")] == [sent]
    assert b"Proof" in files.values()
    assert b"LIME" in files["second-opinion.txt"]
    assert json.loads(files["explanation.json"])["outcome"] == "declined"
    for line in files.pop("SHA256SUMS").decode().splitlines():
        digest, name = line.split("  ")
        assert hashlib.sha256(files.pop(name)).hexdigest() == digest
        with zipfile.ZipFile(tmp_path / "case.zip") as archive:
            assert not any(
                secret in archive.read(name) for secret in (b"Joint Person", b"777.0", f"Person {other}.".encode())
            )
    assert not files


def test_a_systemic_fault_lists_the_cases_that_would_change(lender, at, tmp_path):
    at("import", lender.folder, lender.decisions)
    (tmp_path / "affected.csv").write_text(at("affected", "A0", "--feature", "income", "--multiply", "12").out)
    others = lender.cases[1:].dropna(subset="income")
    flips = lender.approves(others) != lender.approves(others.assign(income=others.income * 12))
    found = read_csv(tmp_path / "affected.csv")
    assert {row["id"] for row in found} == set(others.id)
    assert {row["id"] for row in found if row["changes"] == "yes"} == set(others.id[flips]) != set()


def test_a_corrected_premium_gives_the_refund_and_a_named_adjustment_releases_its_letter(insurer, at, tmp_path):
    insurer.terms.loc[(insurer.terms.id == "P1") & (insurer.terms.model_version == "2"), "premium"] += 35
    at("import", insurer.save().folder, insurer.decisions, status=1)
    assert "off its tariff by 35.00" in at("issue", "P1", "--out", tmp_path, status=1).err
    assert "cannot be released" in at("release", "premium-differs", "--note", "Fine", status=2).err
    at("adjust", "P1", "--label", "Late fee", "--amount", "35")
    assert "Late fee +$35.00" in issued(at, tmp_path, "P1")

    row = insurer.after.claims.idxmax()
    own = insurer.after.loc[[row]]
    was, now = (Decimal(f"{insurer.predict('2', frame)[0]:.2f}") for frame in (own, own.assign(claims=0)))
    assert f"${was - now}" in at("correct", f"P{row}", "--set", "claims", "0", "--evidence", "Not at fault").out
    at("contest", "open", f"P{row}", "--received", "2027-01-04", "--grounds", "Not my claims")
    at("contest", "close", f"P{row}", "--outcome", "upheld", "--note", "Agreed")
    assert f"${was - now} lower" in issued(at, tmp_path, f"P{row}")


def test_a_case_without_a_model_takes_a_persons_reasons(lender, at, tmp_path):
    lender.cases = lender.cases[:2].assign(
        recorded_outcome="declined", recorded_reasons=["We could not confirm who you are", None]
    )
    at("import", lender.save(recorded=True, models=None, rules=None, final=False).folder, lender.decisions, status=1)
    assert "Recorded, not checked" in at("show", "A0").out
    letter = issued(at, tmp_path, "A0")
    assert "We could not confirm who you are" in letter
    assert "computer" not in letter
    assert state(at, "A1") == "held"
    at("reasons", "A1", "--reason", "home")
    assert "Your housing" in issued(at, tmp_path, "A1")


def test_a_notice_from_another_system_is_compared_and_can_be_corrected(lender, at, tmp_path):
    case = declined_ids(lender)[0]
    lender.cases = lender.cases.assign(notice_sent="2027-01-02", notice_reasons="Your shoe size")
    at("import", lender.save().folder, lender.decisions)
    assert state(at, case) == "sent"
    shown = at("show", case).out
    assert "not among ours: Your shoe size" in shown
    assert "left out: Your" in shown
    assert "replaces our letter of January 2, 2027" in issued(at, tmp_path, case, "--kind", "corrected")


def test_an_unsent_notice_has_a_clock_that_a_letter_sent_elsewhere_stops(lender, at, tmp_path):
    case = declined_ids(lender)[0]
    lender.cases["date"] = "2026-11-01"
    at("import", lender.save().folder, lender.decisions)
    assert "December 1, 2026: overdue" in at("show", case).out
    at("attach", case, lender.decisions, "--letter", "decline", "--sent", "2026-11-20")
    assert "done on November 20, 2026" in at("show", case).out
    assert state(at, case) == "sent"


def test_an_answer_stands_for_the_acknowledgement_after_reopening(tmp_path, at):
    lender = complete_lender(tmp_path / "pack").save(regime="uk")
    case = declined_ids(lender)[0]
    at("import", lender.folder, lender.decisions)
    assert "Acknowledge by" in at("contest", "open", case, "--received", "2027-01-04", "--grounds", "Unfair").err
    at("contest", "close", case, "--outcome", "not-upheld", "--note", "Checked")
    issued(at, tmp_path, case, "--section", "Our finding", "The decision was right.")
    clocks = at("contest", "reopen", case, "--reason", "More evidence").err
    assert "Answer by" in clocks
    assert "Acknowledge by" not in clocks
