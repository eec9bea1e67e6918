# PyInstaller's recipe. packaging/build_app.py runs it.
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import resolve_library_path
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parent
PACKAGES = ["casework", "cli", "engine", "gui", "letters", "locales", "workflows"]
sources = [
    path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file() and "__pycache__" not in path.parts
]
# Commands and dialogs are imported by name, so the analysis would not find them.
modules = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sources
    if path.suffix == ".py" and "migrations" not in path.parts
]

datas = [
    (str(path), str(path.parent.relative_to(ROOT)))
    for path in sources
    if path.suffix != ".py" or "migrations" in path.parts
]
datas += copy_metadata("contestable", recursive=True)
datas += [
    entry for name in ("holidays", "lightgbm", "xgboost") for entry in collect_data_files(name, excludes=["**/lib/*"])
]
# Fontconfig knows the name of Windows' font folder only there, and warns of it elsewhere.
windows_fonts = "<dir>WINDOWSFONTDIR</dir>" if sys.platform == "win32" else ""
font_settings = Path(workpath, "fonts.conf")
font_settings.write_text((HERE / "fonts.conf").read_text().replace("<cachedir", f"{windows_fonts}<cachedir"))
datas += [(str(font_settings), "fonts")]
datas += [(str(font), "fonts") for font in Path("/usr/share/fonts").rglob("NotoSansCJK-*.ttc")]

binaries = collect_dynamic_libs("lightgbm") + collect_dynamic_libs("xgboost")
if sys.platform == "linux":
    # WeasyPrint opens these by name. PyInstaller's own hook for it can miss them, and then only warns.
    for name in ("gobject-2.0", "pango-1.0", "pangoft2-1.0", "harfbuzz", "harfbuzz-subset", "fontconfig"):
        binaries.append((resolve_library_path(f"lib{name}.so.{int(name == 'fontconfig')}"), "."))

analysis = Analysis(
    [str(ROOT / "cli/__main__.py")],
    pathex=[str(ROOT)],
    datas=datas,
    binaries=binaries,
    hiddenimports=[
        *modules,
        *collect_submodules("holidays"),
        *collect_submodules("skops.io", lambda name: "tests" not in name),
        *collect_submodules("sklearn", lambda name: "tests" not in name),
        "matplotlib.backends.backend_svg",
        "psycopg_binary",
        "sqlalchemy.dialects.postgresql",
    ],
    # numba keys its cache on source files, and so do we. One of LightGBM's modules is run from its file.
    module_collection_mode=dict.fromkeys([*PACKAGES, "lightgbm", "shap"], "py"),
    runtime_hooks=[str(HERE / "frozen_fonts.py")],
    excludes=["IPython", "distributed", "mypy", "pytest", "tkinter"],
)
archive = PYZ(analysis.pure)
icon = str(Path(workpath).parent / "icon.png") if sys.platform != "linux" else None
programs = [EXE(archive, analysis.scripts, exclude_binaries=True, name="contestable", icon=icon)]
if sys.platform != "linux":
    # On these systems a program has either a console or none, so the window gets one of its own.
    programs.insert(
        0, EXE(archive, analysis.scripts, exclude_binaries=True, name="contestable-window", console=False, icon=icon)
    )
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="contestable")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Contestable.app",
        icon=icon,
        bundle_identifier="org.contestable.app",
        info_plist={"CFBundleExecutable": "contestable-window", "LSBackgroundOnly": False},
    )
