"""Drawing users' text in any script. Matplotlib's own font lacks Chinese, Japanese, Korean and the Indic scripts."""

from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_DEFAULT = "DejaVu Sans"


def add_fallback_fonts(figure: Figure) -> set[str]:
    """Give the figure's texts the installed fonts that they need. Returns the characters that none of them has."""
    texts = figure.findobj(Text)
    needed = {character for text in texts for character in text.get_text() if character.isprintable()}
    families, lacking = [_DEFAULT], _absent(needed, font_manager.findfont(_DEFAULT))
    for path in _installed() if lacking else ():
        try:
            if (rest := _absent(lacking, path)) != lacking:
                font_manager.fontManager.addfont(path)  # Matplotlib's own list may be older than the font
                families.append(FT2Font(path).family_name)
                lacking = rest
        except (OSError, RuntimeError):  # a broken font, or one of bitmaps, which Matplotlib can't scale
            continue
    for text in texts if len(families) > 1 else ():
        text.set_fontfamily(families)
    return lacking


@cache
def _installed() -> list[str]:
    return sorted(font_manager.findSystemFonts(), key=lambda path: ("sans" not in path.lower(), path))


def _absent(characters: set[str], path: str) -> set[str]:
    font = FT2Font(path)
    return {character for character in characters if not font.get_char_index(ord(character))}
