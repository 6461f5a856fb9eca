# PyInstaller's recipe for dist/Sonocor on Linux and Windows, and for Sonocor.app on macOS.
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

import sonocor
import sonocor_desktop
from sonocor_resources import ICONS, MANUAL

HERE = Path(SPECPATH)
OCR_MODELS = Path(find_spec("rapidocr").origin).with_name("models")
OCR_FILES = ("PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx")

# Libraries that dependencies mention and Sonocor never runs, and those for developers alone.
LEFT_OUT = """
    numba llvmlite matplotlib sparse dcor torch onnx sympy networkx dask distributed tornado
    neurokit2 sleepecg pytest _pytest hypothesis mypy setuptools pkg_resources IPython tkinter
    skimage.feature skimage.restoration skimage.filters skimage.segmentation PIL._avif
    rapidocr cv2 shapely pyclipper omegaconf highdicom ecgdatakit pytest_timeout mako.ext greenlet
    pygments jinja2 OpenGL pyqtgraph.opengl pyqtgraph.examples
    PySide6.QtQml PySide6.QtQuick PySide6.QtDBus
""".split()
UNUSED_FILES = (
    "Qt/translations", "Qt6Quick", "Qt6Qml", "Qt6VirtualKeyboard", "Qt6Pdf", "libqgtk3", "libgtk-3",
    "libgdk-3", "eglfs", "EglFS", "libonnxruntime.so", "pydicom/data/test_files", "/datasets/data",
    "/datasets/images", "skimage/data", "plugins/generic", "plugins/networkinformation",
    "plugins/tls", "_fmm_core", "skimage/feature", "skimage/filters", "skimage/restoration",
    "libcairo", "libpango", "libpixman", "libgio-2", "peegee", "libqvnc", "libqlinuxfb",
)  # fmt: skip
# These carry debugging symbols. Others, which their wheels have patched, do not survive `strip`.
STRIPPED = (
    "libpython*", "python3*/lib-dynload/*", "typst/*.so", "_libjpeg*", "_CharLS*", "_openjpeg*",
    "sqlalchemy/*/*.so", "cryptography/hazmat/bindings/*.so", "yaml/*.so",
    "av/**/*.so", "scipy/optimize/_highspy/*.so", "pypdfium2_raw/*.so", "_miniaudio*",
)
WITH_METADATA = "pylibjpeg pylibjpeg-libjpeg pylibjpeg-openjpeg pynetdicom emd keyring".split()


def own_modules(package):
    """Many are imported by name on first use, where PyInstaller cannot see it."""
    root = Path(package.__file__).parent
    paths = (path.relative_to(root.parent).with_suffix("") for path in root.rglob("*.py"))
    names = (".".join(path.parts).removesuffix(".__init__") for path in paths)
    return [name for name in names if not name.endswith("__main__")]


analysis = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(HERE.parent / folder) for folder in ("engine", "desktop", "resources")],
    hiddenimports=[
        *own_modules(sonocor),
        *own_modules(sonocor_desktop),
        *collect_submodules("pydicom.pixels"),
        *collect_submodules("emd"),
        *collect_submodules("keyring.backends"),
        "sqlalchemy.dialects.sqlite",
        "sqlalchemy.dialects.postgresql.psycopg",
        "psycopg_binary",
        *collect_submodules("av"),
        "libjpeg",
        "openjpeg",
        "jpeg_ls",
        "_cffi_backend",
    ],
    datas=[
        *collect_data_files("sonocor_resources"),
        (str(MANUAL / "guide"), "sonocor_resources/manual/guide"),
        (str(MANUAL / "images"), "sonocor_resources/manual/images"),
        *collect_data_files("emd"),
        # Alembic runs these as files, and the text reader runs two networks of RapidOCR's.
        *collect_data_files("sonocor", True, "storage/migrations", ["**/__pycache__"]),
        *((str(path), "rapidocr/models") for path in map(OCR_MODELS.joinpath, OCR_FILES)),
        *(
            entry
            for name in WITH_METADATA
            for entry in copy_metadata(name)
        ),
    ],
    excludes=LEFT_OUT,
)
for files in (analysis.binaries, analysis.datas):
    files[:] = [f for f in files if not any(u in Path(f[0]).as_posix() for u in UNUSED_FILES)]

icon = str(Path(workpath, "sonocor.png"))  # PyInstaller turns it into each system's own format
reader = QImageReader(str(ICONS / "sonocor.svg"))
reader.setScaledSize(QSize(512, 512))
reader.read().save(icon)

version = None
if sys.platform == "win32":
    from PyInstaller.utils.win32 import versioninfo as v

    numbers = (*map(int, sonocor.__version__.split(".")), 0)
    strings = {"ProductName": "Sonocor", "FileDescription": "Sonocor"}
    strings |= dict.fromkeys(("ProductVersion", "FileVersion"), sonocor.__version__)
    table = v.StringTable("040904B0", [v.StringStruct(*pair) for pair in strings.items()])
    version = v.VSVersionInfo(
        v.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [v.StringFileInfo([table]), v.VarFileInfo([v.VarStruct("Translation", [1033, 1200])])],
    )

modules = PYZ(analysis.pure)
programs = [
    EXE(
        modules,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=name == "sonocor",
        icon=None if sys.platform == "linux" else icon,
        version=version,
        upx=False,
    )
    for name in ("sonocor-desktop", "sonocor")
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="Sonocor", upx=False)

if sys.platform == "linux":
    inside = Path(DISTPATH, "Sonocor", "_internal")
    subprocess.run(["strip", *(f for pattern in STRIPPED for f in inside.glob(pattern))], check=True)
    command = inside.with_name("sonocor")  # here the two programs are the same, byte for byte
    command.unlink()
    command.symlink_to("sonocor-desktop")

notices = Path(DISTPATH, "Sonocor", "THIRD-PARTY-NOTICES.txt")
write_notices = runpy.run_path(str(HERE / "notices.py"))["notices"]
notices.write_text(write_notices(["rapidocr", *(name for name, *_ in analysis.pure)]), encoding="utf-8")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        [(notices.name, str(notices), "DATA")],
        name="Sonocor.app",
        icon=icon,
        bundle_identifier="org.sonocor.Sonocor",
        version=sonocor.__version__,
        info_plist={
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": name,
                    "CFBundleTypeExtensions": extensions,
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": rank,
                }
                for name, extensions, rank in (
                    ("Sonocor study", ["sonocor"], "Owner"),
                    ("Recording or image", ["hea", "edf", "bdf", "ecg", "dcm"], "Alternate"),
                )
            ],
        },
    )
