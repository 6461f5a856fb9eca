"""Models with their cards, report templates, fonts and icons."""

from pathlib import Path

ROOT = Path(__file__).parent
MODELS = ROOT / "models"
TEMPLATES = ROOT / "templates"
FONTS = ROOT / "fonts"
ICONS = ROOT / "icons"
# A wheel carries a copy of the docs, and a checkout has them two folders up.
MANUAL = ROOT / "manual" if (ROOT / "manual").is_dir() else ROOT.parents[1] / "docs"
