"""Writing a drafted pack. An open question stays a comment, so that `check` names it and nothing is assumed."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from babel.numbers import get_territory_currencies

from engine.errors import InputError
from engine.pack_files import MANIFEST
from locales.interface import tr
from workflows.drafting.guesses import standard_reason
from workflows.drafting.survey import Survey
from workflows.exports import save, writing_to

_LOCALES = {"us": "en_US", "ca": "en_CA", "uk": "en_GB", "eu": "en_IE", "au": "en_AU", "sg": "en_SG", "cn": "en_CN"}
_NOTES = {
    "protected": "likely, going by its name or its sources; set false if the law allows it here",
    "special": "likely codes, not quantities; say what each means, or remove them",
    "derived": "this gives the column on every row of the data",
    "one_hot": "word the categories for letters under `values`",
}


@dataclass(frozen=True)
class Answers:
    """None is a question left open."""

    kind: str | None = None
    approve: str | None = None
    cutoff: float | None = None
    sender: str | None = None
    address: Sequence[str] = ()
    phone: str | None = None
    email: str | None = None
    regulator: str | None = None
    regulator_address: Sequence[str] = ()
    credit_report: bool | None = None
    final: bool | None = None
    rounds: str | int | None = None
    regime: str = "us"
    locale: str | None = None
    currency: str | None = None


def kind_of(found: Survey, answers: Answers) -> str:
    return answers.kind or ("premium" if found.native.link.name == "log" else "decision")


def write_pack(found: Survey, answers: Answers, folder: Path) -> list[str]:
    """Returns the keys that are still open."""
    if (folder / MANIFEST).exists():
        raise InputError(tr("{folder}: there is a pack here already. Choose another folder.", folder=str(folder)))
    model, reference = "model" + _suffixes(found.model.place), "reference" + _suffixes(found.data.place)
    for name, source in ((model, found.model), (reference, found.data)):
        if (folder / name).exists() and (folder / name).read_bytes() != source.content:
            raise InputError(tr("{file}: another file has this name. Choose another folder.", file=str(folder / name)))
    draft = _Draft()
    _head(draft, found, answers, folder.resolve().name)
    _model(draft, found, answers, model, reference)
    _features(draft, found)
    with writing_to(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    save(folder / model, found.model.content)
    save(folder / reference, found.data.content)
    save(folder / MANIFEST, "\n".join([*draft.lines, ""]).encode())
    return draft.open_keys


def findings(found: Survey) -> Iterator[str]:
    """What the owner should look over."""
    if names := found.having("protected"):
        yield tr("Likely protected: {features}.", features=", ".join(names))
    for name in found.having("derived"):
        yield tr("{feature} moves with its sources: {formula}", feature=name, formula=found.features[name]["derived"])
    if names := found.having("one_hot"):
        yield tr("One-hot columns taken as one feature: {features}.", features=", ".join(names))
    if names := found.having("special"):
        yield tr("Likely special codes in: {features}.", features=", ".join(names))
    for group in (group for group in found.groups if len(group) > 1):
        yield tr("Correlated, and so one reason: {features}.", features=", ".join(group))
    if (rounds := found.native.rounds) and rounds[0] < rounds[1]:
        yield tr("Training stopped early: the best round is {best} of {total}.", best=rounds[0], total=rounds[1])
    yield tr("Labels are made from the column names. Reword them for customers, and say which features may change.")


class _Draft:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.open_keys: list[str] = []
        self._table = ""

    def table(self, *path: str, is_list: bool = False) -> None:
        self._table = ".".join(map(_key, path))
        self.lines += ["", f"[[{self._table}]]" if is_list else f"[{self._table}]"]

    def put(self, key: str, value: Any, note: str | None = None) -> None:
        self.lines.append(f"{_key(key)} = {_toml(value)}" + (f"  # {note}" if note else ""))

    def suggest(self, key: str, example: Any, note: str) -> None:
        self.put(key, example, note)
        self.lines[-1] = f"# {self.lines[-1]}"

    def ask(self, key: str, answer: Any, example: Any, note: str) -> None:
        if answer in (None, "", (), []):
            self.suggest(key, example, f"TO ANSWER: {note}")
            self.open_keys.append(f"{self._table}.{key}".lstrip("."))
        else:
            self.put(key, answer, note)


def _head(draft: _Draft, found: Survey, answers: Answers, name: str) -> None:
    kind = kind_of(found, answers)
    locale = answers.locale or _LOCALES.get(answers.regime.partition("-")[0], "en_US")
    currencies = get_territory_currencies(re.split("[_-]", locale)[-1].upper())
    draft.put("format", 1)
    draft.put("name", name or "Pack")
    draft.put("kind", kind)
    draft.put("sector", found.sector)
    draft.put("regime", answers.regime, "whose law the letters follow")
    draft.put("locale", locale, "the language of letters, and of the labels below")
    draft.ask("currency", answers.currency or next(iter(currencies), None), "EUR", "of the features in money")
    if kind == "decision":
        draft.put("final", bool(answers.final), "true if model and rules alone decide; else rows need recorded_outcome")
    draft.ask("credit_report", answers.credit_report, False, "whether a credit bureau's data is used")
    draft.table("sender")
    draft.ask("name", answers.sender, "Example Lending", "who sends the letters")
    draft.ask("address", answers.address, ["1 Main Street", "Springfield, IL 62701"], "where customers can write")
    for key, value, example in (("phone", answers.phone, "800-555-0100"), ("email", answers.email, "you@example.com")):
        draft.put(key, value) if value else draft.suggest(key, example, "optional")
    if answers.regulator:
        draft.table("regulator")
        draft.put("name", answers.regulator)
        draft.ask("address", answers.regulator_address, ["1 Example Avenue"], "where customers can write")
    else:
        draft.lines += ["", "# [regulator]  # the authority or dispute body; US credit letters are held without it"]
        draft.lines += ['# name = ""', '# address = [""]']
    if answers.credit_report:
        draft.table("bureau")
        for key, hint in {"name": "", "address": [""], "phone": "", "uses_score": False}.items():
            draft.ask(key, None, hint, "letters have to name the bureau")
    if settings := found.settings.model_dump(exclude_none=True):
        draft.table("input")
        for key, value in settings.items():
            draft.put(key, value)


def _model(draft: _Draft, found: Survey, answers: Answers, model: str, reference: str) -> None:
    draft.table("models", is_list=True)
    draft.put("version", "1")
    draft.put("file", model)
    draft.put("reference", reference)
    if found.inputs:
        draft.put("inputs", found.inputs)
    if (rounds := found.native.rounds) and (rounds[0] < rounds[1] or answers.rounds):
        note = f'the best round is {rounds[0]} of {rounds[1]}; write "best", "all" or a number, as production does'
        draft.put("rounds", answers.rounds or "best", note)
    if kind_of(found, answers) == "decision":
        draft.ask("approve", answers.approve, "below", '"below" approves outputs under the cutoff; "above" the rest')
        draft.ask("cutoff", answers.cutoff, 0.2, "on the scale of the model's own predict")


def _features(draft: _Draft, found: Survey) -> None:
    suggested: set[str] = set()
    for group in found.groups:
        labels = [found.features[name]["label"] for name in group]
        draft.table("reasons", group[0])
        draft.put("label", labels[0] if len(labels) == 1 else f"{labels[0]} and related details")
        if standard := standard_reason(group, found.sector, suggested):
            suggested.add(standard)
            draft.suggest("standard", standard, "suggested instead of the label: it comes in every language")
    reason_of = {name: group[0] for group in found.groups for name in group}
    for name, feature in found.features.items():
        draft.table("features", name)
        for key, value in (feature | {"reason": reason_of[name]}).items():
            draft.put(key, value, _NOTES.get(key))
        if name in found.uncoded:
            draft.ask("categories", None, ["first", "second"], "the labels in the order of their codes 0, 1, 2…")
        if not (feature.get("protected") or feature.get("derived")):
            draft.put("change", "fixed", '"up", "down" or "any" lets a remedy move it')


def _suffixes(place: str) -> str:
    path = Path(place)
    return "".join(path.suffixes[-2:]) if path.suffix == ".gz" else path.suffix


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII) else _toml(name)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return json.dumps(int(value) if is_whole else value, ensure_ascii=False)
