"""The menu bar. A command's dialog is imported in the background when it is first used."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from gui import theme
from gui.dialogs import choose_path, tell
from locales.interface import tr

if TYPE_CHECKING:
    from gui.main_window import MainWindow

Keys = QKeySequence.StandardKey


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self.needing_workspace: list[QAction] = []
        self.needing_case: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu(tr("&File")))
        self._case(bar.addMenu(tr("&Case")))
        self._record(bar.addMenu(tr("&Record")))
        self._view(bar.addMenu(tr("&View")))
        self._add(bar.addMenu(tr("&Help")), tr("About Contestable"), self._about)

    def launch(self, name: str, *arguments: object) -> None:
        """Call a function of this package, such as "case_dialogs.assign", with the window as its parent."""
        module, _, function = name.partition(".")
        self._window.session.tasks.run(
            "queue" if module == "case_dialogs" else "letter",
            lambda: import_module(f"gui.{module}"),
            lambda loaded: getattr(loaded, function)(self._window, *arguments),
        )

    def open_folder(self) -> None:
        choose_path(
            self._window,
            tr("Open or create a workspace"),
            "folder",
            lambda path: self._window.open_workspace(str(path)),
        )

    def connect(self) -> None:
        self.launch("workspace_dialogs.connect", self._window.open_workspace)

    def add_model(self) -> None:
        self.launch("pack_wizard.add_model", self._window.session)

    def _add(
        self, menu: QMenu, text: str, act: Callable[[], object], keys: Any = None, needs: list[QAction] | None = None
    ) -> QAction:
        action = menu.addAction(text)
        action.triggered.connect(lambda: act())
        if keys:
            action.setShortcut(QKeySequence(keys))
        if needs is not None:
            needs.append(action)
        return action

    def _on_workspace(self, menu: QMenu, text: str, name: str, keys: Any = None) -> None:
        self._add(menu, text, lambda: self.launch(name, self._window.session), keys, self.needing_workspace)

    def _on_case(self, menu: QMenu, text: str, name: str, *more: object) -> None:
        def act() -> None:
            if (page := self._window.case_page) and page.view:
                self.launch(f"case_dialogs.{name}", self._window.session, page.view.case, *more)

        self._add(menu, text, act, needs=self.needing_case)

    def _file(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, tr("Open or create a workspace…"), self.open_folder, Keys.Open)
        self._add(menu, tr("Connect to a team database…"), self.connect)
        self._add(menu, tr("Try the demo"), window.open_demo)
        menu.addSeparator()
        self._on_workspace(menu, tr("Import decisions…"), "import_dialog.import_decisions", "Ctrl+I")
        self._on_workspace(menu, tr("Type in a case…"), "typed_case.type_in_case", Keys.New)
        menu.addSeparator()
        self._add(menu, tr("Add a model…"), self.add_model)
        self._add(menu, tr("Validation report…"), lambda: self.launch("report_dialog.write_report", window.session))
        menu.addSeparator()
        self._add(menu, tr("Quit"), window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _case(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, tr("Find"), window.find_case, Keys.Find, self.needing_workspace)
        menu.addSeparator()
        for at, title in enumerate((tr("Why"), tr("What if"), tr("Letter"), tr("Contest"))):
            self._add(menu, title, lambda at=at: window.show_tab(at), f"Ctrl+{at + 1}", self.needing_case)  # type: ignore[misc]
        menu.addSeparator()
        self._add(menu, tr("Issue this letter"), window.issue_letter, "Ctrl+Return", self.needing_case)
        self._on_case(menu, tr("Attach…"), "attach")
        self._on_case(menu, tr("Export case file…"), "export")
        self._on_case(menu, tr("Legal hold…"), "legal_hold")
        self._on_case(menu, tr("Erase…"), "erase", window.case_erased)

    def _record(self, menu: QMenu) -> None:
        self._on_workspace(menu, tr("Export register…"), "overview_page.export_register")
        self._on_workspace(menu, tr("Verify the record"), "workspace_dialogs.verify")
        self._on_workspace(menu, tr("Back up…"), "workspace_dialogs.back_up")
        self._on_workspace(menu, tr("Restore a backup…"), "workspace_dialogs.restore")
        self._on_workspace(menu, tr("Erase expired cases…"), "workspace_dialogs.erase_expired")
        self._on_workspace(menu, tr("Second approval…"), "workspace_dialogs.second_approval")

    def _view(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, tr("Cases"), window.show_cases, "Ctrl+L", self.needing_workspace)
        self._add(menu, tr("Overview"), window.show_overview, "Ctrl+0", self.needing_workspace)
        self._add(menu, tr("Refresh"), window.session.changed.emit, Keys.Refresh, self.needing_workspace)
        menu.addSeparator()
        system = tr("As the system")
        self._setting(
            menu.addMenu(tr("Appearance")), "theme", {"": system, "light": tr("Light"), "dark": tr("Dark")}, theme.apply
        )
        later = tr("The language changes when you next start Contestable.")
        languages = {"": system, "en_US": "English (US)", "en_GB": "English (UK)", "de": "Deutsch"}
        self._setting(menu.addMenu(tr("Language")), "language", languages, lambda _: window.session.message.emit(later))

    def _setting(self, menu: QMenu, key: str, choices: dict[str, str], apply: Callable[[str], object]) -> None:
        settings, group = self._window.settings, QActionGroup(menu)

        def choose(value: str) -> None:
            settings.setValue(key, value)
            apply(value)

        for value, text in choices.items():
            action = group.addAction(self._add(menu, text, lambda value=value: choose(value)))  # type: ignore[misc]
            action.setCheckable(True)
            action.setChecked(value == (settings.value(key) or ""))

    def _about(self) -> None:
        from importlib.metadata import version

        promise = tr("Every statement that we make about a decision has been checked against the model that made it.")
        tell(self._window, tr("About Contestable"), f"Contestable {version('contestable')}\n\n{promise}\n\nApache-2.0")
