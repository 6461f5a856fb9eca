"""Models with their cards, report templates, fonts and icons."""

from pathlib import Path

ROOT = Path(__file__).parent
MODELS = ROOT / "models"
TEMPLATES = ROOT / "templates"
FONTS = ROOT / "fonts"
ICONS = ROOT / "icons"
