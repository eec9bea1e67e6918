import io
import shutil
import subprocess
from dataclasses import replace

import pypdf
import pytest
from PIL import Image

from engine.decisions import Applicant
from engine.errors import InputError
from letters.brief import KINDS
from letters.compose import compose
from letters.markup import as_html, print_job
from letters.print_job import UnprintableError
from locales.language import available
from tests.samples import Insurer, complete_lender, fullest, of_kind
from tests.support import pdf_text

MM = 72 / 25.4


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs")
    lender = complete_lender(folder / "loans")
    Image.new("RGB", (300, 80), "navy").save(lender.folder / "logo.png")
    return fullest(lender.save(letter={"logo": "logo.png", "colour": "#552200"})), fullest(Insurer(folder / "motor"))


@pytest.fixture
def render(printer):
    return lambda brief: io.BytesIO(printer.submit(print_job(compose(brief), brief.files)).result())


def addressed(brief, name, address=("2 Specimen Road", "Anytown")):
    person = replace(brief.applicant, name=name, address=address)
    return replace(brief, decision=replace(brief.decision, applicants=(person,)))


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    "name", ["Nguyễn Thị Hồng", "Łukasz Żółć", "Γιώργος Παπάς", "Дмитрий Щукин", "王小明", "<b>{{x}}</b> **{y}** &amp;"]
)
def test_a_name_prints_as_typed(cases, render, name):
    assert squeezed(pdf_text(render(addressed(cases[0], name)))).count(squeezed(name)) == 2
    assert "<b>" not in as_html(compose(addressed(cases[0], name)), cases[0].files, standalone=True)


def test_right_to_left_text_and_a_character_without_a_glyph_are_held(cases, render):
    assert [hold.cause for hold in compose(addressed(cases[0], "محمد علي")).holds] == ["right-to-left"]
    with pytest.raises(UnprintableError, match=r"U\+10FFFD"):
        render(addressed(cases[0], "A \U0010fffd"))


def placed(pdf):
    """Each run of text on page one, with its distance in millimetres from the left and the top."""
    page, found = pypdf.PdfReader(pdf).pages[0], {}

    def note(text, cm, tm, *_):
        x, y = tm[4] * cm[0] + cm[4], tm[5] * cm[3] + cm[5]
        found.setdefault(text.strip(), (x / MM, (float(page.mediabox.height) - y) / MM))

    page.extract_text(visitor_text=note)
    return found


@pytest.mark.parametrize(
    ("regime", "top", "bottom", "width"), [("us", 64, 80, 216), ("eu", 62.7, 90, 210), ("uk", 39.5, 66.3, 210)]
)
def test_the_address_is_in_the_window_and_the_decision_is_not(cases, render, regime, top, bottom, width):
    pdf = render(addressed(of_kind(cases[0], "decline", None, regime), "Name", ("First", "Second", "Last")))
    at = placed(pdf)
    assert round(float(pypdf.PdfReader(pdf).pages[0].mediabox.width) / MM) == width
    assert top + 2.5 < at["Name"][1] < at["Last"][1] < bottom < at["We cannot approve your application"][1] - 6
    assert at["Name"][0] == pytest.approx(25, abs=0.5)


def test_a_long_address_pushes_the_letter_down(cases, render):
    lines = tuple(f"Line {number}" for number in range(1, 8))
    at = placed(render(addressed(cases[0], "Name", lines)))
    assert [at[line][1] for line in lines] == sorted(at[line][1] for line in lines)
    assert at["Line 7"][1] < at["We cannot approve your application"][1] - 8


@pytest.mark.parametrize("regime", ["us-wa", "eu", "uk"])
def test_decision_reasons_and_next_step_are_on_page_one(cases, render, regime):
    for kind in KINDS:
        brief = of_kind(cases[kind == "premium"], kind, None, regime)
        letter = compose(brief)
        first_page = squeezed(pypdf.PdfReader(render(brief)).pages[0].extract_text())
        wanted = [s for s in letter.sections if s.part in ("action", "reasons", "review", "contact")]
        assert all(squeezed(text) in first_page for section in wanted for text in section.texts()), kind


def test_large_print_is_sixteen_point(cases, render):
    brief, sizes = cases[0], []
    pdf = render(replace(brief, choices=replace(brief.choices, large_print=True)))
    pypdf.PdfReader(pdf).pages[0].extract_text(
        visitor_text=lambda text, cm, tm, font, size: (
            sizes.append(size * abs(cm[0] * tm[0])) if "We are sorry" in text else None
        )
    )
    assert sizes == [pytest.approx(16, abs=0.1)]


def test_an_enclosure_is_inside_the_pdf_and_the_same_letter_gives_the_same_bytes(cases, render):
    brief = of_kind(cases[0], "final-response", None, "uk")
    assert pypdf.PdfReader(render(brief)).attachments["leaflet.txt"] == [b"Leaflet"]
    assert render(brief).getvalue() == render(brief).getvalue()


def test_a_template_can_restyle_a_letter_but_read_no_file(tmp_path, render):
    lender = complete_lender(tmp_path)
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/letter.css").write_text(
        '{% include "default/letter.css" %} h1::after { content: " (ours)" }'
    )
    assert "(ours)" in pdf_text(render(fullest(lender)))
    Image.new("RGB", (9, 9)).save(tmp_path / "private.png")
    (tmp_path / "templates/letter.html").write_text(
        f'{{% include "default/letter.html" %}}<img src="{(tmp_path / "private.png").as_uri()}">'
    )
    with pytest.raises(InputError, match="disallowed protocol"):
        render(fullest(lender))


def test_a_missing_name_or_address_is_held(cases):
    brief = replace(cases[1], decision=replace(cases[1].decision, applicants=(Applicant(),)))
    assert [hold.subjects for hold in compose(brief).holds] == [("name",), ("address",)]


@pytest.mark.skipif(not shutil.which("verapdf"), reason="needs veraPDF on the PATH")
def test_verapdf_passes_each_kind_and_locale(cases, render, tmp_path):
    wanted = [(kind, "en_GB", "uk") for kind in KINDS]
    wanted += [(kind, locale, "eu") for locale in available("letters") for kind in ("decline", "premium")]
    for kind, locale, regime in wanted:
        pdf = render(of_kind(cases[kind == "premium"], kind, locale, regime))
        (tmp_path / f"{kind}-{locale}-{regime}.pdf").write_bytes(pdf.getvalue())
    for flavour in ("3a", "ua1"):
        report = subprocess.run(
            ["verapdf", "-f", flavour, "--format", "text", "-v", *tmp_path.glob("*.pdf")],
            capture_output=True,
            text=True,
        )
        assert report.stdout.count("PASS") == len(wanted), report.stdout
