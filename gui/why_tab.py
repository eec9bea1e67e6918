"""Why the decision went as it did, in plain words first."""

from collections.abc import Callable
from datetime import date
from functools import partial

from PySide6.QtWidgets import QVBoxLayout

from engine.results import Explanation
from gui import case_dialogs
from gui.case_tab import CaseTab
from gui.charts import WaterfallChart
from gui.session import Session
from gui.widgets import STRETCH, Choice, Grid, Label, Panel, boxed, button, column, empty, form, row, scrolled
from locales.interface import current, tr
from workflows.case_view import Context, TermsView, context, second_opinion_lines, terms_view
from workflows.holds import Described
from workflows.story import Story


class StoryPanel(Panel):
    """A headline with its reasons."""

    def __init__(self, title: str = "") -> None:
        self.headline, self.reasons, self.notes = Label(scale=1.35, bold=True), Label(scale=1.1), Label()
        super().__init__(title, "", self.headline, self.reasons, self.notes)

    def tell(self, story: Story | None) -> None:
        self.setVisible(story is not None)
        if story:
            self.headline.say(story.headline)
            self.reasons.say_paragraphs(story.reasons)
            self.notes.say("\n".join(story.notes))


class WhyTab(CaseTab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.story, self.corrected = StoryPanel(), StoryPanel(tr("With the corrected facts"))
        self._holds = QVBoxLayout()
        self._chosen: tuple[date, date] | None = None
        self.waterfall = WaterfallChart()
        self._steps = Panel(tr("Step by step"), "", self.waterfall)
        self.since, self.until = Choice(tr("Compare from")), Choice(tr("Compare to"))
        self.details = Grid(tr("The two terms"), fit=True)
        self._terms = Panel(
            tr("The two terms"),
            tr("A detail that changed is in bold, with a dot. Not every change moves the price."),
            row(form(self.since), form(self.until)),
            self.details,
        )
        self.changes = Panel(
            tr("What would change it"), tr("Checked against the model, with all else the same. It is not an offer.")
        )
        self.anchor = Panel(
            tr("What holds it in place"),
            tr("A pattern among past applicants. It is not a rule that we apply, and not for the letter."),
        )
        self.standing = Panel(
            tr("Among approved applicants"), tr("It shows how unusual a value is, not how much it counted.")
        )
        self.similar = Panel(
            tr("Similar cases"), tr("Closed contests with the same main reason. Each case turns on its own facts.")
        )
        self.opinion = Label()
        self._ask_opinion = button(tr("Get a second opinion"), self._second_opinion)
        self.technical = Panel(tr("Technical detail"), "", row(self._ask_opinion, STRETCH), self.opinion)
        self.toggle = button(tr("Show technical detail"), lambda: self.technical.setVisible(self.toggle.isChecked()))
        self.toggle.setCheckable(True)
        own = button(tr("Record my own reasons…"), lambda: case_dialogs.record_reasons(self, session, self.view.case))
        self._own_reasons = own
        content = column(
            self._holds,
            row(self.story, self.corrected),
            self._steps,
            self._terms,
            row(self.changes, self.standing),
            row(self.anchor, self.similar),
            row(self.toggle, own, STRETCH),
            self.technical,
            STRETCH,
        )
        self._area = scrolled(content, tr("Why"))
        self.setLayout(column(boxed(column(self._area))))
        for choice in (self.since, self.until):
            choice.currentIndexChanged.connect(lambda: self._compare(self.since.value, self.until.value))

    def fill(self, is_new: bool) -> None:
        view, case = self.view, self.view.case
        self._tell(view.story)
        self.corrected.tell(view.corrected)
        empty(self._holds)
        for hold in view.holds:
            self._holds.addWidget(self._hold_panel(hold))
        self._terms.setVisible(False)
        self._own_reasons.setVisible(not case.decision.terms and bool(view.kinds))
        self._ask_opinion.setVisible(isinstance(case.finding, Explanation))
        self.opinion.say("")
        if is_new:
            self._area.verticalScrollBar().setValue(0)
            self._show_context(Context([], [], []))
        if case.decision.terms:
            dates = [(current().date(term.date, "medium"), term.date) for term in case.decision.terms]
            compared = [term.date for term in case.decision.compared_terms()]
            self.since.offer(dates[:-1] or [("–", None)], compared[0])
            self.until.offer(dates[1:] or dates, compared[-1])
            self._compare(None, None)
        self.read("context", "model", partial(context, case=case), self._show_context)

    def chosen_terms(self) -> tuple[date, date] | None:
        """The two terms that the handler has picked, if that is not simply the latest change."""
        return self._chosen

    def leave(self) -> None:
        self._chosen = None
        super().leave()

    def _tell(self, story: Story) -> None:
        self.story.tell(story)
        self._steps.setVisible(story.waterfall is not None)
        if story.waterfall:
            self.waterfall.show_waterfall(story.waterfall)
            priced = tr("The steps add up to the cent. They show how we priced, not what our costs were.")
            scored = tr("How far each factor moved the model's score. It shows what counted, not what causes a risk.")
            self._steps.meaning.say(priced if story.waterfall.cutoff is None else scored, "quiet")
        self.changes.list_lines(story.changes, bullets=True)
        self.technical.text.say("\n".join(story.technical))
        self.technical.setVisible(self.toggle.isChecked())

    def _hold_panel(self, hold: Described) -> Panel:
        case, session = self.view.case, self.session
        ways: dict[str, Callable[[], None]] = {}
        if hold.resolvable:
            ways[tr("Release this hold…")] = lambda: case_dialogs.release(self, session, hold.cause, [case.id])
        if hold.cause in ("premium-differs", "steps-differ"):
            ways[tr("Name the adjustment…")] = lambda: case_dialogs.name_adjustment(self, session, case)
        if hold.cause in ("score-differs", "outcome-differs", "no-reason", "check-failed") and not case.decision.terms:
            ways[tr("Record my own reasons…")] = lambda: case_dialogs.record_reasons(self, session, case)
        panel = Panel(hold.title, "", row(*(button(text, act) for text, act in ways.items()), STRETCH))
        panel.title.say(tr("Letter held: {cause}", cause=hold.title), "warning")
        panel.text.say(f"{hold.message}\n{hold.way_out}")
        return panel

    def _show_context(self, found: Context) -> None:
        self.anchor.list_lines([" ".join(found.anchor)] if found.anchor else [])
        self.standing.list_lines(found.standing, bullets=True)
        self.similar.list_lines(found.similar, bullets=True)

    def _compare(self, since: date | None, until: date | None) -> None:
        def show(found: TermsView) -> None:
            self._tell(found.story)
            self._chosen = (since, until) if since and until else None
            rows = [(f"● {cells[0]}" if changed else cells[0], *cells[1:]) for cells, changed in found.rows]
            self.details.fill(found.head, rows, [changed for _, changed in found.rows])
            self._terms.setVisible(True)

        work = partial(terms_view, case=self.view.case, since=since, until=until)
        self.read("terms", "model" if until else "record", work, show)

    def _second_opinion(self) -> None:
        self.opinion.say(tr("Working…"), "quiet")
        work = partial(second_opinion_lines, case=self.view.case)
        self.read("opinion", "model", work, lambda lines: self.opinion.say("\n".join(lines)), self.opinion.say)
