import re
from dataclasses import replace

import pytest

from engine.decisions import Applicant
from engine.errors import InputError
from letters.brief import KINDS, OUTCOMES
from letters.compose import compose
from letters.markup import as_text, print_job
from letters.regime import load_regime, regime_codes
from locales.language import available
from tests.samples import Insurer, briefs, complete_lender, fullest, of_kind

# Written from the law, not from the regime files: (regime, kind) and what its text has to contain.
ECOA = "The Federal Equal Credit Opportunity Act prohibits creditors from discriminating against credit applicants"
FCRA = ["Example Bureau, PO Box 1", "800-555-0199", "did not make this decision", "free copy", "60 days", "dispute"]
SCORE = ["612", "June 25, 2027", "300 to 850", "1. Late payments", "2. Credit history"]
OMBUDSMAN = ["you must do so within six months of the date of this letter", "www.financial-ombudsman.org.uk"]
REVIEW = ["ask a person to review it", "point of view", "contest it"]
EXPECTED = {
    ("us", "decline"): [ECOA, "Federal Trade Commission", "600 Pennsylvania Avenue NW", "1 Main Street", *FCRA, *SCORE],
    ("us", "account-change"): [ECOA, "5000 @ 9%", *FCRA],
    ("us", "counteroffer"): [ECOA, "5000 @ 9%", "July 21, 2027", "Our main reasons"],
    ("us", "incomplete"): ["W-2", "July 21, 2027", "cannot consider your application"],
    ("us", "corrected"): [ECOA, "replaces our letter of June 28, 2027"],
    ("us-wa", "premium"): ["Please see Chapter 284-30A WAC"],
    ("us-ny", "premium"): ["including the primary rating factors causing the increase"],
    ("us-co", "decline"): [ECOA, "its name, its version and who developed it", *REVIEW],
    ("ca", "decline"): ["Example Bureau", "personal information"],
    ("ca-qc", "decline"): ["A computer scoring system made this decision", *REVIEW],
    ("ca-qc", "final-response"): ["Autorité des marchés financiers"],
    ("eu", "decline"): ["computer scoring system", *REVIEW, "debt advice", "Example Bureau", "The details we used"],
    ("uk", "decline"): [
        "Example Bureau, PO Box 1, Anytown, ZZ 00000, 800-555-0199",
        *REVIEW,
        "Information Commissioner",
    ],
    ("uk", "premium"): [
        "Last year",
        "renews automatically",
        "compare prices",
        "You have been with us a number of years.",
    ],
    ("uk", "acknowledgement"): ["8 weeks"],
    ("uk", "delay"): ["July 21, 2027", "Financial Ombudsman Service", "Enclosed"],
    ("uk", "summary-resolution"): ["consider it resolved", *OMBUDSMAN],
    ("uk", "final-response"): ["final response", *OMBUDSMAN, "Enclosed"],
    ("au", "decline"): ["Example Bureau", "90 days"],
    ("au", "final-response"): ["1800 931 678", "GPO Box 3", "2 years"],
    ("sg", "final-response"): ["Financial Industry Disputes Resolution Centre", "6 months"],
    ("cn", "decline"): ["refuse a decision that is made only by a computer"],
}


@pytest.fixture(scope="module")
def brief_for(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs")
    decline, renewal = fullest(complete_lender(folder / "loans")), fullest(Insurer(folder / "motor"))
    return lambda kind, *choices: of_kind(renewal if kind == "premium" else decline, kind, *choices)


def test_every_regime_of_the_interface_exists_with_citations():
    assert set(regime_codes()) == {"us", "us-wa", "us-ny", "us-co", "ca", "ca-qc", "eu", "uk", "au", "sg", "cn"}
    assert all(part.cite for code in regime_codes() for part in load_regime(code).parts.values())


@pytest.mark.parametrize("regime", regime_codes())
def test_each_kind_has_all_that_its_regime_requires(brief_for, regime):
    for kind in KINDS:
        for outcome in OUTCOMES if kind == "final-response" else ["upheld"]:
            letter = compose(brief_for(kind, "en_US", regime, outcome))
            assert not letter.holds, kind
            assert all(requirement.met for requirement in letter.checklist)
            text = as_text(letter).replace("1 July", "July 1")
            assert not re.search(r"[{}]|\*\*|None", text)
            for phrase in EXPECTED.get((regime, kind), []) if outcome == "upheld" else []:
                assert phrase in text, kind


@pytest.mark.parametrize("locale", available("letters"))
def test_each_kind_comes_in_each_locale_and_mixes_none(brief_for, locale):
    for regime in regime_codes():
        for kind in KINDS:
            letter = compose(brief_for(kind, locale, regime))
            assert not letter.holds, (regime, kind)
            if not locale.startswith("en"):
                assert not re.search(r"\b(the|your|you|and|not)\b", as_text(letter), re.IGNORECASE), (regime, kind)


def test_the_locales_of_the_manual_exist():
    assert set(available("letters")) == {"en_US", "en_GB", "en_AU", "es", "fr", "fr_CA", "de", "nl", "zh_Hans"}


def syllables(word):
    groups = len(re.findall(r"[aeiouy]+", word))
    return max(1, groups - (word.endswith("e") and not word.endswith("le")))


@pytest.mark.parametrize("regime", regime_codes())
def test_english_reads_at_grade_eight_or_easier(brief_for, regime):
    for kind in KINDS:
        letter = compose(brief_for(kind, "en_US", regime))
        blocks = [block for section in letter.sections if not section.prescribed for block in section.blocks]
        prose = [item.text for block in blocks for item in getattr(block, "items", [block]) if hasattr(item, "text")]
        sentences = [part for text in prose for part in re.split(r"(?<=[.:?])\s", text)]
        words = re.findall(r"[a-z']+|\d[\d,.]*", " ".join(prose).lower())
        flesch_kincaid = 0.39 * len(words) / len(sentences) + 11.8 * sum(map(syllables, words)) / len(words) - 15.59
        assert flesch_kincaid <= 8, kind


def causes(brief):
    return [(hold.cause, *hold.subjects) for hold in compose(brief).holds]


def test_a_missing_part_is_held_by_name(tmp_path):
    lender = complete_lender(tmp_path)
    lender.cases = lender.cases.drop(columns="credit_score_date")
    score, ecoa = causes(fullest(lender.save(regulator=None)))
    assert score[:2] == ("missing-part", "The credit score and its key factors")
    assert score[-1] == "score_date"
    assert ecoa[-1] == "regulator"


def test_a_joint_applicant_sees_only_their_own_score(brief_for):
    brief = brief_for("decline")
    joint = Applicant("Joint Applicant", ("9 Other Road",), 777.0, brief.date, ("14",))
    brief = replace(brief, decision=replace(brief.decision, applicants=(brief.applicant, joint)))
    first, second = (as_text(compose(replace(brief, choices=replace(brief.choices, applicant=at)))) for at in (0, 1))
    assert ("612" in first, "777" in first, "Joint" in first) == (True, False, False)
    assert ("612" in second, "777" in second, "Sample Applicant" in second) == (False, True, False)


def test_washington_wants_each_credit_reason_with_how_to_improve_it(insurer):
    insurer.save(credit_report=True, bureau={"name": "B", "address": ["Box 1"], "phone": "1", "uses_score": False})
    assert "Your claims. This counted against you. Pay on time." in as_text(
        compose(of_kind(fullest(insurer), "premium", None, "us-wa"))
    )
    del insurer.spec["reasons"]["claims"]["improve"]
    assert causes(of_kind(fullest(insurer.save()), "premium", None, "us-wa"))[0][-1] == "credit_reasons"


def test_under_uk_a_price_that_tenure_raised_is_held(insurer):
    insurer.models["2"] = insurer.fit(insurer.true_price(insurer.reference) * 1.05**insurer.reference.years)
    insurer.spec["features"]["years"]["tenure"] = True
    for brief in briefs(insurer.bill()):
        own = insurer.after.loc[[int(brief.decision.id[1:])]]
        raised = insurer.predict("2", own)[0] > insurer.predict("2", own.assign(years=0))[0] + 0.005
        assert causes(of_kind(brief, "premium", None, "uk")) == [("tenure-raised",)] * bool(raised)
        assert not causes(of_kind(brief, "premium", None, "us"))


def test_a_firm_can_add_a_regime_and_override_a_part(tmp_path):
    lender = complete_lender(tmp_path)
    (tmp_path / "regimes").mkdir()
    (tmp_path / "regimes/us.toml").write_text('[parts.bureau]\ntext = ["Our own words about {bureau_name}."]')
    (tmp_path / "regimes/us-zz.toml").write_text(
        'extends = "us"\n[parts.state]\ntitle = "State notice"\ncite = "ZZ 1"\nstatus = "read"\nkinds = ["decline"]\n'
        'text = [{ en = "The state is watching {sender}." }]'
    )
    text = as_text(compose(of_kind(fullest(lender), "decline", None, "us-zz")))
    assert all(phrase in text for phrase in ("Our own words about Example Bureau.", "watching Example Lending", ECOA))
    assert [cause[0] for cause in causes(of_kind(fullest(lender), "decline", "de", "us-zz"))] == ["missing-wording"] * 2
    (tmp_path / "regimes/us.toml").write_text('[parts.bureau]\ntext = ["{sender.__class__}"]')
    with pytest.raises(InputError, match=r"regimes/us\.toml: `parts\.bureau`"):
        compose(fullest(lender))


@pytest.mark.parametrize(
    ("template", "complaint"),
    [
        ("{{ letter.title }}", "leaves out or alters"),
        ("{{ letter.__class__.__mro__ }}", "unsafe"),
        ("{% if %}", "line 1"),
    ],
)
def test_a_firms_template_is_sandboxed_and_cannot_drop_a_statement(tmp_path, template, complaint):
    lender = complete_lender(tmp_path)
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/letter.html").write_text(template)
    brief = fullest(lender)
    with pytest.raises(InputError, match=complaint):
        print_job(compose(brief), brief.files)
