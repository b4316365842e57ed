"""A self-contained HTML page, built block by block. Whatever is put on it is escaped."""

import base64
import io
import logging
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from lsld_lightning.errors import listing
from lsld_lightning.files.storage import atomic, write_text
from lsld_lightning.reporting.fonts import add_fallback_fonts
from lsld_lightning.reporting.tables import format_cell, to_latex, to_markdown

log = logging.getLogger(__name__)

CONTENT_WARNING = "Content warning: the texts inside may be offensive."
_DPI = 130


class Page:
    """Collects blocks, and writes ``report.html`` with ``figures/`` and ``tables/`` into a folder."""

    def __init__(self, folder: Path, title: str, subtitle: str = "") -> None:
        self.folder = folder
        self._title, self._subtitle = title, subtitle
        self._blocks: list[dict[str, Any]] = []
        self._files: set[Path] = set()
        self._lacking: set[str] = set()

    def section(self, heading: str, intro: str = "") -> None:
        """A heading that the table of contents lists."""
        self._blocks.append({"kind": "section", "text": heading, "anchor": f"s{len(self._blocks)}"})
        if intro:
            self.text(intro)

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def warning(self, text: str) -> None:
        self._blocks.append({"kind": "warning", "text": text})

    def findings(self, lines: Sequence[str]) -> None:
        """A box of the points that a reader should take away."""
        self._blocks.append({"kind": "findings", "lines": list(lines)})

    def table(self, table: pd.DataFrame, caption: str = "", *, folded: str = "", export: str = "") -> None:
        """A table without its index. With ``folded``, it stays closed behind that line until clicked. With ``export``,
        it is also saved as ``tables/EXPORT.md`` and ``.tex``.
        """
        if export:
            markdown = self._new_file("tables", export, ".md")
            write_text(markdown, to_markdown(table))
            write_text(markdown.with_suffix(".tex"), to_latex(table))
        rows = [[format_cell(cell) for cell in row] for row in table.itertuples(index=False)]
        numeric = [
            all(re.fullmatch(r"[-+\d.,%±\s\[\]()e<\N{EN DASH}]*", row[index]) for row in rows)
            for index in range(table.shape[1])
        ]
        block = {"columns": list(table.columns), "rows": rows, "numeric": numeric, "caption": caption}
        self._blocks.append({"kind": "table", "folded": folded, **block})

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Embed a figure, and save it as ``figures/NAME.png`` and ``.pdf``."""
        png = self._new_file("figures", name, ".png")
        lacking, svg = add_fallback_fonts(figure), io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph .* missing|Matplotlib currently does not support"
            )  # said once, below
            for path in (png, png.with_suffix(".pdf")):
                with atomic(path) as partial:
                    figure.savefig(partial, format=path.suffix[1:], dpi=_DPI)
                figure.set_layout_engine("none")  # laying it out is half the cost of saving it
            if lacking:  # the reader's browser has fonts of its own
                with mpl.rc_context({"svg.fonttype": "none"}):
                    figure.savefig(svg, format="svg")
        self._lacking |= lacking
        data, form = (svg.getvalue(), "svg+xml") if lacking else (png.read_bytes(), "png")
        block = {"data": base64.b64encode(data).decode(), "form": form, "width": round(figure.get_figwidth() * 88)}
        self._blocks.append({"kind": "figure", "caption": caption, **block})

    def write(self) -> Path:
        if self._lacking:
            log.warning(
                "No installed font has the characters %s. The page leaves them to the browser, but the files in "
                "figures/ show boxes. Install a font that has them, such as Noto Sans CJK, and run this again.",
                listing(sorted(self._lacking), 5),
            )
        environment = Environment(loader=PackageLoader("lsld_lightning.reporting"), autoescape=True, trim_blocks=True)
        html = environment.get_template("page.html").render(
            title=self._title, subtitle=self._subtitle, blocks=self._blocks
        )
        write_text(self.folder / "report.html", html)
        return self.folder / "report.html"

    def _new_file(self, subfolder: str, name: str, suffix: str) -> Path:
        stem = re.sub(r"[^\w-]+", "-", name).strip("-").lower()[:80]
        while (path := self.folder / subfolder / f"{stem}{suffix}") in self._files:
            stem += "_"
        self._files.add(path)
        return path
