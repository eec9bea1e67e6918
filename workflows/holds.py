"""Gathers a letter's holds, and words each with its way out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from engine.results import Hold
from letters.brief import ABOUT_A_CONTEST, Brief
from letters.document import Letter
from locales.interface import known, tr
from locales.language import marked


@dataclass(frozen=True)
class Cause:
    title: str
    message: str
    way_out: str
    resolvable: bool = False
    """A reviewer can release it, since every statement in the letter would still have been checked."""
    about_the_model: bool = True
    """It falls away when a person's reasons stand instead of the model's."""


_OWN_REASONS = marked("Correct the row and import it again, or record the reasons yourself.")
_IMPORT_AGAIN = marked("Correct the row or the pack, and import the case again.")
CAUSES = {
    "unconfirmed": Cause(
        marked("Decision not confirmed"),
        marked("Nothing says that this was the real decision."),
        marked("Add recorded_outcome to the row, set final = true in the pack, or have a reviewer confirm it."),
        resolvable=True,
    ),
    "version-unknown": Cause(
        marked("Model version not given"),
        marked("The row does not say which version decided. It was explained by version {0}."),
        marked("Add model_version or recorded_score to the row, or have a reviewer confirm the version."),
        resolvable=True,
    ),
    "score-differs": Cause(
        marked("Score not reproduced"), marked("The recorded score is {0}, but the model gives {1}."), _OWN_REASONS
    ),
    "outcome-differs": Cause(
        marked("Outcome not reproduced"),
        marked("The record says declined, but the model and its rules approve."),
        marked("If a person decided, record their reasons, here or in the row's recorded_reasons."),
    ),
    "unknown-category": Cause(
        marked("Value unknown to the model"), marked("The model does not know “{1}” for {0}."), _IMPORT_AGAIN
    ),
    "check-failed": Cause(
        marked("Check against the model failed"),
        marked("Our reading of the model differs from its own library for this case."),
        marked("Report this fault. Until it is fixed, record the reasons yourself."),
    ),
    "no-reason": Cause(
        marked("No reason to give"), marked("There is no reason that the letter could give."), _OWN_REASONS
    ),
    "protected-reason": Cause(
        marked("Protected characteristic among the reasons"),
        marked("A protected characteristic is behind a reason: {all}."),
        marked("Refer the decision to compliance. A reviewer can release the letter if its use was lawful."),
        resolvable=True,
        about_the_model=False,
    ),
    "protected-decisive": Cause(
        marked("Protected characteristic tipped the decision"),
        marked("Changing only these protected characteristics would mostly have led to approval: {all}."),
        marked("Refer the decision to compliance. A reviewer can release the letter if its use was lawful."),
        resolvable=True,
        about_the_model=False,
    ),
    "premium-differs": Cause(
        marked("Premium not reproduced"),
        marked("The premium from {0} is off its tariff by {1}. The tariff gives {2}, before adjustments."),
        marked("Name the adjustment that explains the gap, or correct the row and import it again."),
    ),
    "steps-differ": Cause(
        marked("Steps do not add up"),
        marked("The recorded steps leave {0} of the change unexplained."),
        marked("Name the missing step, here or in the row's recorded_steps."),
    ),
    "cannot-price": Cause(
        marked("Cannot be priced"), marked("An exposure is missing, or a price is not above zero."), _IMPORT_AGAIN
    ),
    "against-better": Cause(
        marked("Price moved the unexpected way"),
        marked("The change in {0} moved the price by {1}, the opposite way to what the pack expects."),
        marked("Ask the model's owner. A reviewer can release the letter if the price is as intended."),
        resolvable=True,
    ),
    "tenure-raised": Cause(
        marked("Time as a customer raised the price"),
        marked("Time as a customer raised this price, which this regime does not allow."),
        marked("Refer the price to compliance. A reviewer can release the letter if a new customer would pay no less."),
        resolvable=True,
    ),
    "missing-fact": Cause(
        marked("Detail missing from the row"),
        marked("The letter needs the row's {0}."),
        marked("Fill in that column, and import the row again."),
    ),
    "missing-part": Cause(
        marked("Required part missing"),
        marked("The letter lacks a required part: {0} ({1}). It needs: {rest}."),
        marked("Add that to the pack or the row, and import the case again."),
    ),
    "missing-wording": Cause(
        marked("Wording missing in this language"),
        marked("There is no wording in {0} for {1}."),
        marked("Add it to the pack, or choose another language."),
    ),
    "unknown-locale": Cause(
        marked("Language not available"),
        marked("There are no letters in “{0}”."),
        marked("Choose English, Spanish, French, German, Dutch or simplified Chinese."),
    ),
    "unknown-regime": Cause(
        marked("Regime not known"),
        marked("There is no regime “{0}”."),
        marked("Correct it, or add a file for it to the pack's regimes folder."),
    ),
    "address-too-long": Cause(
        marked("Address too long"),
        marked("The address has more than 8 lines, or a line has more than 150 characters."),
        marked("Shorten it, and import the row again."),
    ),
    "right-to-left": Cause(
        marked("Right-to-left text"),
        marked("The letter has right-to-left text, which might print in the wrong order."),
        marked("Give that text in Latin letters."),
    ),
    "unprintable": Cause(
        marked("Character cannot be printed"),
        marked("No font here can print {0}."),
        marked("Install a font that has it, or correct the text."),
    ),
    "needs-text": Cause(
        marked("Your own words are needed"),
        marked("This letter has to say what you found, or why you need more time."),
        marked("Add a section in your own words."),
    ),
    "needs-date": Cause(
        marked("Date needed"), marked("This letter has to say when you expect to answer."), marked("Give that date.")
    ),
    "contest-open": Cause(
        marked("No outcome yet"),
        marked("The contest has no outcome, or its outcome awaits approval."),
        marked("Log the outcome first."),
    ),
}
_NEEDS = {
    "regulator": "[regulator]",
    "dispute_body": "[regulator]",
    "score": "credit_score",
    "score_date": "credit_score_date",
    "score_factors": "credit_score_factors (1–5)",
    "score_low": "bureau.score_range",
    "score_high": "bureau.score_range",
    "previous_basis": "premium.previous",
    "renews_automatically": "premium.renews_automatically",
    "credit_reasons": 'source = "bureau", reasons.*.improve',
}


@dataclass(frozen=True)
class Described:
    cause: str
    title: str
    message: str
    way_out: str
    resolvable: bool

    def __str__(self) -> str:
        return f"{self.message} {self.way_out}"


def gather(brief: Brief, letter: Letter, resolved: Collection[str] = ()) -> tuple[Hold, ...]:
    """The finding's holds stop only a letter that draws on the finding."""
    holds = [*(brief.finding.holds if brief.finding else ())]
    quotes_model = any(section.origin == "model" for section in letter.sections)
    if brief.kind == "incomplete" or (brief.kind in ABOUT_A_CONTEST and not quotes_model):
        holds = []
    elif brief.own_reasons:
        holds = [hold for hold in holds if not CAUSES[hold.cause].about_the_model]
    already_said = {"no-reason"} if any(hold.cause == "outcome-differs" for hold in holds) else set()
    holds += letter.holds
    return tuple(hold for hold in dict.fromkeys(holds) if hold.cause not in (*resolved, *already_said))


def describe(holds: Iterable[Hold]) -> list[Described]:
    described = []
    for hold in holds:
        cause = CAUSES[hold.cause]
        rest = ", ".join(dict.fromkeys(_NEEDS.get(need, need) for need in hold.subjects[2:]))
        subjects = (known(hold.subjects[0]), *hold.subjects[1:]) if hold.cause == "missing-part" else hold.subjects
        message = known(cause.message).format(*subjects, all=", ".join(hold.subjects), rest=rest)
        described.append(Described(hold.cause, tr(cause.title), message, tr(cause.way_out), cause.resolvable))
    return described


def in_words(holds: Iterable[Hold]) -> str:
    return " ".join(map(str, describe(holds)))
