"""Starts the window."""

import gc
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QLibraryInfo, QLocale, QSettings, QTranslator, qVersion
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from gui import theme
from gui.main_window import MainWindow
from locales import interface
from workflows.places import home


def user_settings() -> QSettings:
    return QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat)


def open_window(workspace: str | None) -> MainWindow:
    application, settings = QApplication.instance(), user_settings()
    assert isinstance(application, QApplication)
    interface.choose(str(settings.value("language") or QLocale.system().name()))
    QLocale.setDefault(QLocale(interface.current().tag))
    translator = QTranslator(application)
    if translator.load(QLocale(), "qtbase", "_", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(translator)
    application.setApplicationName("Contestable")
    application.setDesktopFileName("contestable")
    application.setWindowIcon(QIcon(str(Path(__file__).with_name("icon.svg"))))
    theme.apply(str(settings.value("theme") or "system"))
    # Background work shares the interpreter with the window, which must get its turn quickly and often.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(20_000, 10, 1000)
    window = MainWindow(settings)
    window.start(workspace)
    window.show()
    return window


def check_parts() -> str:
    """Load every screen's code, and with it the Qt libraries that it needs."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"gui.{module.name}")
    return f"Qt {qVersion()}"


def run(workspace: str | None) -> None:
    application = QApplication.instance() or QApplication(sys.argv[:1])
    window = open_window(workspace)
    application.exec()
    window.deleteLater()
