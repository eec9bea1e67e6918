import multiprocessing
import subprocess
import sys
import threading
import time

import pypdf
import pytest

from letters.compose import compose
from letters.markup import print_job
from tests.samples import declined_ids, fullest, read_csv
from tests.support import ROOT, pdf_text
from workflows.printer import Printer


def contents(folder):
    return (folder / "manifest.csv").read_text(), {path.name: pdf_text(path) for path in folder.glob("*.pdf")}


def wait_for_letters(folder, count):
    deadline = time.monotonic() + 120
    while len(list(folder.glob("*.pdf"))) < count and time.monotonic() < deadline:
        time.sleep(0.01)


@pytest.fixture
def plain(lender, run, tmp_path):
    run("letters", lender.folder, lender.decisions, "--out", tmp_path / "plain")
    return contents(tmp_path / "plain")


def test_a_killed_run_resumes_with_no_letter_lost_or_doubled(lender, plain, run, tmp_path):
    arguments = [
        "letters",
        lender.folder,
        lender.decisions,
        "--out",
        tmp_path / "out",
        "--workspace",
        tmp_path / "workspace",
    ]
    with subprocess.Popen([sys.executable, "-m", "cli", *arguments], cwd=ROOT) as process:
        wait_for_letters(tmp_path / "out", 5)
        process.kill()
    first = min((tmp_path / "out").glob("*.pdf"), key=lambda path: path.stat().st_mtime_ns)
    written = first.stat().st_mtime_ns
    assert not (tmp_path / "out/manifest.csv").exists()
    run(*arguments)
    assert contents(tmp_path / "out") == plain
    assert first.stat().st_mtime_ns == written
    for case in declined_ids(lender):
        assert run("show", case, "--workspace", tmp_path / "workspace").out.count("Issued:") == 1


def test_a_run_into_a_workspace_honours_the_record(lender, run, tmp_path):
    lender.cases = lender.cases[~lender.approves(lender.cases)][:3]
    first, second, _ = lender.cases.id
    place = ("--workspace", tmp_path / "workspace")
    run("import", lender.save(final=False).folder, lender.decisions, *place, status=1)
    run("release", "unconfirmed", "--id", first, "--note", "Checked", *place)
    run("reasons", second, "--reason", "We could not confirm who you are", *place)
    letters = ("letters", lender.folder, lender.decisions, *place, "--out")
    run(*letters, tmp_path / "out", status=1)
    assert [row["status"] for row in read_csv(tmp_path / "out/manifest.csv")] == ["written", "written", "held"]
    assert "could not confirm" in pdf_text(tmp_path / f"out/{second}.pdf")
    run(*letters, tmp_path / "later", "--date", "2099-01-01", status=1)
    assert [row["status"] for row in read_csv(tmp_path / "later/manifest.csv")] == ["not-needed", "not-needed", "held"]

    lender.cases.loc[lender.cases.id == first, "name"] = "Right Name"
    run("import", lender.save().folder, lender.decisions, "--amend", *place, status=1)
    run("release", "unconfirmed", "--id", first, "--note", "Checked", *place)
    run(*letters, tmp_path / "amended", "--id", first)
    assert "corrects and replaces" in pdf_text(tmp_path / f"amended/{first}.pdf")


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_same_run(lender, plain, run, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        victim = cluster.workers[0].process.process
        killer = threading.Thread(target=lambda: (wait_for_letters(tmp_path / "out", 2), victim._process.kill()))
        pid = victim.pid
        killer.start()
        run(
            "letters",
            lender.folder,
            lender.decisions,
            "--out",
            tmp_path / "out",
            "--scheduler",
            cluster.scheduler_address,
        )
        killer.join()
        assert pid not in [child.pid for child in multiprocessing.active_children()]
    assert contents(tmp_path / "out") == plain


def test_a_crashed_renderer_is_replaced(lender):
    brief = fullest(lender)
    job, others = print_job(compose(brief), brief.files), set(multiprocessing.active_children())
    with Printer() as printer:
        first = printer.submit(job).result()
        (renderer,) = set(multiprocessing.active_children()) - others
        renderer.kill()
        assert printer.submit(job).result() == first


def test_any_id_gets_a_safe_name_of_its_own(lender, run, tmp_path):
    ids = ["../up", "a/b", "a\\b", "CON", "same", "SAME", "x" * 300, ".", "007", "Müller 1"]
    lender.cases = lender.cases[~lender.approves(lender.cases)][: len(ids)].assign(id=ids)
    run(
        "letters", lender.save().folder, lender.decisions, "--out", tmp_path / "out", "--also", "text", "--also", "html"
    )
    names = [row["file"] for row in read_csv(tmp_path / "out/manifest.csv")]
    assert sorted(names) == sorted(path.name for path in tmp_path.rglob("*.pdf"))
    assert len({name.casefold() for name in names}) == len(ids)
    assert names[-2:] == ["007.pdf", "Müller 1.pdf"]
    assert all("Our main reason" in (tmp_path / f"out/007.{suffix}").read_text("utf-8") for suffix in ("txt", "html"))


def test_a_letter_that_no_longer_holds_is_set_aside_and_one_id_keeps_the_rest_of_the_manifest(lender, run, tmp_path):
    lender.cases = lender.cases[~lender.approves(lender.cases)][:3]
    first, out = lender.cases.id.iloc[0], tmp_path / "out"
    run("letters", lender.save().folder, lender.decisions, "--out", out)
    lender.cases["recorded_score"] = 0.0123
    run("letters", lender.save().folder, lender.decisions, "--out", out, "--id", first, status=1)
    assert [row["status"] for row in read_csv(out / "manifest.csv")] == ["held", "written", "written"]
    assert not (out / f"{first}.pdf").exists()
    assert (out / f"{first}.pdf.superseded").exists()


def test_print_files_start_each_letter_on_a_new_sheet(lender, run, tmp_path):
    lender.cases = lender.cases[~lender.approves(lender.cases)][:5].assign(
        joint_name=["Joint", *[None] * 4], joint_address=["9 Road", *[None] * 4]
    )
    run("letters", lender.save().folder, lender.decisions, "--out", tmp_path, "--merge", "4", "--large-print")
    index = read_csv(tmp_path / "print/index.csv")
    assert [row["file"][-5] for row in index] == list("111122")
    for row in index:
        page = pypdf.PdfReader(tmp_path / "print" / row["file"]).pages[2 * int(row["first_sheet"]) - 2]
        assert page.extract_text() == pypdf.PdfReader(tmp_path / row["letter"]).pages[0].extract_text()


def test_doctor_passes_on_this_installation(run):
    assert "Letter in zh_Hans" in run("doctor").out
