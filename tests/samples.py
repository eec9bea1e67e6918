"""Packs that have all that any regime asks for, and a brief for every kind of letter."""

import csv
import datetime
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal

import lightgbm
import numpy as np
import pandas as pd
from sqlalchemy import NullPool, create_engine, make_url

from engine.pack import Pack
from letters.brief import ABOUT_A_CONTEST, Brief, Choices, Complaint, Correction, FreeSection
from tests.support import HEAD, loans, toml

TODAY = datetime.date(2027, 7, 1)
LANGUAGES = ("en", "es", "fr", "de", "nl", "zh_Hans")
BUREAU = {
    "name": "Example Bureau",
    "address": ["PO Box 1", "Anytown, ZZ 00000"],
    "phone": "800-555-0199",
    "uses_score": True,
    "score_range": [300, 850],
}


def everywhere(*texts):
    return dict(zip(LANGUAGES, texts, strict=True))


def word(text):
    return dict.fromkeys(LANGUAGES, text)


LEAFLET = {"ombudsman-leaflet": {"label": word("Ombudsman"), "file": "leaflet.txt"}}
IMPROVE = everywhere(
    "Pay on time.", "Pague a tiempo.", "Payez à temps.", "Zahlen Sie pünktlich.", "Betaal op tijd.", "请按时还款。"
)
LABELS = {
    "debt": everywhere("Debt ratio", "Nivel de deuda", "Taux d’endettement", "Schuldenquote", "Schuldquote", "负债率"),
    "income": everywhere("Income", "Ingresos", "Revenus", "Einkommen", "Inkomen", "收入"),
    "late": everywhere("Late payments", "Atrasos", "Retards", "Zahlungsverzüge", "Achterstanden", "逾期次数"),
    "history": everywhere("Credit history", "Historial", "Historique", "Kredithistorie", "Historie", "信用记录"),
    "home": everywhere("Housing", "Vivienda", "Logement", "Wohnen", "Woning", "住房"),
    "age": everywhere("Age", "Edad", "Âge", "Alter", "Leeftijd", "年龄"),
    "claims": everywhere("Claims", "Siniestros", "Sinistres", "Schäden", "Schades", "理赔次数"),
    "miles": everywhere("Miles a year", "Millas", "Kilométrage", "Fahrleistung", "Kilometers", "年里程"),
    "excess": everywhere("Deductible", "Franquicia", "Franchise", "Selbstbehalt", "Eigen risico", "免赔额"),
    "years": everywhere("Years with us", "Antigüedad", "Ancienneté", "Kundenjahre", "Klantjaren", "投保年数"),
    "tax": everywhere("Tax", "Impuesto", "Taxe", "Steuer", "Belasting", "税费"),
}


def complete_lender(folder):
    lender = loans(folder)
    for name, feature in lender.spec["features"].items():
        feature |= {"label": LABELS[name], "source": "bureau" if name in ("late", "history") else "customer"}
    lender.cases = lender.cases.assign(
        date="2027-06-28", credit_score=612, credit_score_date="2027-06-25", credit_score_factors="32; 14"
    )
    (folder / "leaflet.txt").write_text("Leaflet")
    return lender.save(
        credit_report=True,
        bureau=BUREAU | {"factors": {"32": LABELS["late"], "14": LABELS["history"]}},
        enclosures=LEAFLET,
        reasons={
            "debt": {"standard": "debt-to-income"},
            "record": {"standard": "late-payments", "improve": IMPROVE},
            "home": {"standard": "residence-type"},
        },
    )


class Insurer:
    """Two tariffs on disk, and policies billed at them. Prices come from LightGBM alone."""

    def __init__(self, folder, objective="gamma", seed=0, policies=40):
        self.folder, self.objective = folder, objective
        folder.mkdir(parents=True, exist_ok=True)
        random, size = np.random.default_rng(seed), 1500
        self.reference = frame = pd.DataFrame(
            {
                "age": random.integers(18, 80, size),
                "claims": random.poisson(0.4, size),
                "miles": random.integers(2, 20, size) * 1000,
                "excess": random.choice([100, 250, 500, 750], size),
                "years": random.integers(0, 8, size),
            }
        ).astype(float)
        self.models = {"1": self.fit(self.true_price(frame)), "2": self.fit(1.05 * self.true_price(frame, 1.4))}
        self.before = frame[:policies].copy()
        self.after = self.before.assign(
            age=self.before.age + 1,
            claims=self.before.claims + (random.random(policies) < 0.4),
            miles=self.before.miles + 3000 * (random.random(policies) < 0.4),
        )
        reasons = {"age": "driving-experience", "claims": "claims", "miles": "vehicle-use", "excess": "deductible"}
        features = {
            "age": {"reason": "age", "unit": "years"},
            "claims": {"reason": "claims", "unit": "count", "better": "lower", "source": "bureau"},
            "miles": {"reason": "miles", "change": "down", "min": 2000, "max": 20_000, "step": 1000},
            "excess": {
                "reason": "excess",
                "unit": "money",
                "choice": True,
                "change": "up",
                "min": 0,
                "max": 750,
                "step": 250,
            },
            "years": {"reason": "age", "unit": "years"},
        }
        self.spec = {key: value for key, value in HEAD.items() if key != "final"} | {
            "name": "Test motor",
            "kind": "premium",
            "sector": "insurance",
            "premium": {"adjustments": {"tax": LABELS["tax"]}, "previous": "offered", "renews_automatically": True},
            "enclosures": LEAFLET,
            "models": [{"version": v, "file": f"model-{v}.txt", "reference": "reference.csv"} for v in self.models],
            "reasons": {code: {"standard": standard, "improve": IMPROVE} for code, standard in reasons.items()},
            "features": {name: feature | {"label": LABELS[name]} for name, feature in features.items()},
        }
        self.bill()

    @staticmethod
    def true_price(frame, per_claim=1.25):
        young = 1 + 20 / frame.age * (1 + 0.3 * frame.claims)
        return 200 * young * per_claim**frame.claims * (frame.miles / 8000) ** 0.3 * (frame.excess / 250) ** -0.1

    def fit(self, target, columns=None, **settings):
        frame = self.reference[columns or list(self.reference)]
        signs = {"claims": 1, "miles": 1, "excess": -1}
        common = {"objective": self.objective, "num_leaves": 8, "learning_rate": 0.25, "verbose": -1, "num_threads": 1}
        common["monotone_constraints"] = [signs.get(name, 0) for name in frame]
        return lightgbm.train(common | settings, lightgbm.Dataset(frame, target), 30)

    def predict(self, name, frame, **options):
        return self.models[name].predict(frame[self.models[name].feature_name()], num_threads=1, **options)

    def bill(self, prices=None, digits=2):
        prices = prices or [self.predict("1", self.before), self.predict("2", self.after)]
        terms = []
        for version, frame, date, price in zip(
            "12", (self.before, self.after), ("2026-08-01", "2027-08-01"), prices, strict=True
        ):
            tax = np.round(0.12 * np.round(price, digits), digits)
            people = {
                "id": [f"P{n}" for n in range(len(frame))],
                "name": "Sample Policyholder",
                "address": "2 Specimen Road\nAnytown",
            }
            billing = {"premium": np.round(np.round(price, digits) + tax, digits), "tax": tax, "renewals": 5}
            terms.append(frame.assign(**people, date=date, model_version=version, **billing))
        self.terms = pd.concat(terms, ignore_index=True)
        return self.save()

    @property
    def decisions(self):
        return self.folder / "decisions.csv"

    def save(self, **changes):
        self.spec |= changes
        (self.folder / "pack.toml").write_text("".join(f"{k} = {toml(v)}\n" for k, v in self.spec.items()), "utf-8")
        (self.folder / "leaflet.txt").write_text("Leaflet")
        for name, model in self.models.items():
            model.save_model(self.folder / f"model-{name}.txt")
        self.reference.to_csv(self.folder / "reference.csv", index=False)
        self.terms.to_csv(self.decisions, index=False)
        return self

    def explain(self):
        pack = Pack.open(self.folder)
        return pack.explain(pack.read_decisions(self.decisions))


@contextmanager
def administering(workspace):
    """A connection that goes round the product, as someone tampering would."""
    shared = "://" in workspace
    url = (
        make_url(workspace).set(drivername="postgresql+psycopg")
        if shared
        else f"sqlite:///{workspace}/workspace.sqlite"
    )
    with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
        yield connection


def declined_ids(lender):
    return list(lender.cases.id[~lender.approves(lender.cases)])


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def briefs(firm):
    """A brief for each row of a Lender or an Insurer."""
    pack = Pack.open(firm.folder)
    rows = pack.read_decisions(firm.decisions)
    return [Brief(pack.files, row, found, TODAY) for row, found in zip(rows, pack.explain(rows), strict=True)]


def fullest(firm):
    """The brief that has most to say: two lead reasons and a remedy, or a large rise with savings."""
    if isinstance(firm, Insurer):
        return max(
            briefs(firm), key=lambda brief: (len(brief.finding.savings), brief.finding.change / brief.finding.start)
        )
    declines = [brief for brief in briefs(firm) if brief.finding.remedy and brief.finding.remedy.status == "found"]
    return max(declines, key=lambda brief: (len(brief.finding.reasons), len(brief.finding.remedy.options[0])))


def of_kind(brief, kind, locale=None, regime=None, outcome="upheld"):
    sections = (FreeSection("", "Lorem ipsum."),) if kind in ("delay", "final-response") else ()
    choices = Choices(kind, locale, regime, sections=sections, expected=TODAY + datetime.timedelta(days=20))
    brief = replace(brief, choices=choices, replaces=TODAY - datetime.timedelta(days=3))
    if kind in ("account-change", "counteroffer", "incomplete"):
        given = {"new_terms": "5000 @ 9%", "missing_items": ("W-2", "1099"), "reply_by": choices.expected}
        return replace(brief, decision=replace(brief.decision, notice=kind, locale=locale, **given))
    if kind in ABOUT_A_CONTEST:
        won = outcome in ("upheld", "partly-upheld")
        result, redress = (
            ("overturned" if outcome == "upheld" else "varied", Decimal(50)) if won else ("confirmed", None)
        )
        complaint = Complaint(
            TODAY - datetime.timedelta(days=2), "My details are wrong.", choices.expected, outcome, result, redress
        )
        name, value = next((name, value) for name, value in brief.decision.facts.items() if isinstance(value, float))
        return replace(brief, complaint=complaint, corrections=(Correction(name, value + 5, value),) if won else ())
    return brief
