"""The results table, as LaTeX, Word, Markdown and HTML."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...columns import Row
from ...options.fields import listed
from ...results import saving
from ...runtime.exceptions import InputError, MissingPackage
from ...scoring.standings import AHEAD, BEHIND, BEST, SIGNIFICANCE, distinctions
from ...wording import counted
from ..presenting import STYLES, Style, grouped, in_prose, leading
from .markup import as_latex, as_markdown, printable

if TYPE_CHECKING:
    from ..finished import Study

SUFFIXES = (".tex", ".docx", ".md")
AVERAGE = "Average"
_MARKS = {AHEAD: "*", BEHIND: "†"}
_LATEX_BOLD = r"{{\fontseries{{b}}\selectfont {}}}"
"""Unlike the usual bold, it is no wider than the plain digits above and below."""
_ROWS_ON_A_PAGE = 42
_LETTERS_IN_A_LINE = 78
"""Of a long LaTeX table in the narrowest usual text; a wider table gets smaller type."""


class Cell(NamedTuple):
    text: str
    bold: bool = False
    mark: str = ""
    """Of significance, which the footnote explains."""


@dataclass(frozen=True, repr=False)
class ResultsTable:
    """A block of rows for each segment, with a row for each method."""

    caption: str
    headings: list[str]
    blocks: list[list[list[Cell]]]
    footnote: str
    names: int
    """How many columns at the left hold names."""

    @property
    def rows(self) -> list[list[Cell]]:
        return [row for block in self.blocks for row in block]

    def __repr__(self) -> str:
        return self.markdown()

    def markdown(self) -> str:
        """The caption, a pipe table and the footnote."""

        def line(cells: Sequence[Cell]) -> str:
            return f"| {' | '.join(_marked(c, as_markdown, '**{}**', '{}') for c in cells)} |"

        rule = "|" + "|".join(self._alignments(":--", "--:")) + "|"
        table = "\n".join([line([*map(Cell, self.headings)]), rule, *map(line, self.rows)])
        return f"{as_markdown(self.caption)}\n\n{table}\n\n{as_markdown(self.footnote)}\n"

    def latex(self) -> str:
        """A float for `\\input`, or a `longtable` if it is longer than a page."""

        def line(cells: Sequence[Cell]) -> str:
            marked = (
                _marked(c, as_latex, _LATEX_BOLD, r"\rlap{{\textsuperscript{{{}}}}}") for c in cells
            )
            return " & ".join(marked)

        def lines(block: Sequence[Sequence[Cell]]) -> str:
            """The star keeps a structure's rows on one page."""
            return " \\\\*\n".join(map(line, block)) + " \\\\\n"

        head = "\\toprule\n" + lines([[*map(Cell, self.headings)]]) + "\\midrule\n"
        between = "\\addlinespace\n" if len(self.blocks[0]) > 1 else ""
        body = between.join(map(lines, self.blocks)) + "\\bottomrule\n"
        columns, caption = "".join(self._alignments("l", "r")), as_latex(self.caption)
        caption = f"\\caption{{{caption}}}\\label{{tab:segmentation}}"
        note = f"{{\\footnotesize\\noindent {as_latex(self.footnote)}\\par}}\n"
        if len(self.rows) > _ROWS_ON_A_PAGE:
            size = "footnotesize" if sum(self._widths()) <= _LETTERS_IN_A_LINE else "scriptsize"
            return (
                f"% Needs \\usepackage{{booktabs,longtable}}\n{{\\{size}"
                "\\setlength{\\tabcolsep}{4pt}\n"
                "\\setlength{\\LTleft}{0pt plus 1fill minus 1fill}"
                "\\setlength{\\LTright}{\\LTleft}\n"
                f"\\begin{{longtable}}{{{columns}}}\n"
                f"{caption}\\\\\n{head}\\endfirsthead\n{head}\\endhead\n{body}"
                f"\\end{{longtable}}}}\n{note}"
            )
        return (
            "% Needs \\usepackage{booktabs,graphicx}\n"
            f"\\begin{{table*}}\n\\centering\\small\n{caption}\n\\smallskip\n"
            "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
            f"\\begin{{tabular}}{{{columns}}}\n{head}{body}\\end{{tabular}}}}\n"
            f"\\par\\smallskip\\raggedright\n{note}\\end{{table*}}\n"
        )

    def _repr_html_(self) -> str:
        rows = (
            "".join(
                f"<td>{_marked(c, html.escape, '<b>{}</b>', '<sup>{}</sup>')}</td>" for c in row
            )
            for row in self.rows
        )
        head = "".join(f"<th>{html.escape(heading)}</th>" for heading in self.headings)
        return (
            f"<table><caption>{html.escape(self.caption)}</caption><tr>{head}</tr>"
            f"{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
            f"<p>{html.escape(self.footnote)}</p>"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as `.tex`, `.docx` or `.md`."""
        target = saving.checked_output(path, (), SUFFIXES)
        with saving.whole_file(target) as scratch:
            if (suffix := target.suffix.lower()) == ".docx":
                self._write_word(scratch)
            else:
                scratch.write_text(self.latex() if suffix == ".tex" else self.markdown(), "utf-8")

    def _write_word(self, target: Path) -> None:
        try:
            import docx
        except ImportError:
            raise MissingPackage(
                "A Word file needs python-docx. Run: pip install python-docx", ("python-docx",)
            ) from None
        from docx.enum.text import WD_ALIGN_PARAGRAPH
        from docx.oxml import OxmlElement
        from docx.oxml.ns import qn
        from docx.shared import Mm, Pt

        document = docx.Document()
        document.core_properties.author = document.core_properties.comments = ""
        font = document.styles["Normal"].font
        font.name, font.size = "Times New Roman", Pt(9)
        page, widths = document.sections[0], [width + 3 for width in self._widths()]
        page.left_margin = page.right_margin = Mm(18)
        document.add_paragraph(printable(self.caption))
        table = document.add_table(0, len(self.headings), "Light Shading")
        table.autofit = False
        look = table._tbl.tblPr.find(qn("w:tblLook"))  # Rules above and below, and no stripes.
        look.attrib.update({qn("w:noHBand"): "1", qn("w:firstColumn"): "0", qn("w:val"): "0620"})
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Mm(min(2.0, 178 / sum(widths)) * width)
        blocks = [[[Cell(heading, bold=True) for heading in self.headings]], *self.blocks]
        for cells, goes_on in ((row, row is not block[-1]) for block in blocks for row in block):
            for place, (own, cell) in enumerate(zip(table.add_row().cells, cells, strict=True)):
                paragraph = own.paragraphs[0]
                paragraph.paragraph_format.keep_with_next = goes_on  # A structure has one page.
                paragraph.add_run(printable(cell.text)).bold = cell.bold
                if cell.mark:
                    paragraph.add_run(cell.mark).font.superscript = True
                if place >= self.names:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # On every page.
        document.add_paragraph(printable(self.footnote))
        document.save(str(target))

    def _alignments(self, left: str, right: str) -> list[str]:
        return [left if place < self.names else right for place in range(len(self.headings))]

    def _widths(self) -> list[int]:
        lines = zip(self.headings, *([cell.text for cell in row] for row in self.rows), strict=True)
        return [max(map(len, texts)) for texts in lines]


def _marked(cell: Cell, escaped: Callable[[str], str], bold: str, raised: str) -> str:
    text = bold.format(escaped(cell.text)) if cell.bold else escaped(cell.text)
    return text + (raised.format(escaped(cell.mark)) if cell.mark else "")


def results_table(study: Study, names: str | Sequence[str] | None, style: Style) -> ResultsTable:
    """The table of those measures; by default of the leading ones."""
    if style not in STYLES:
        raise InputError(f"A table's style cannot be {style!r}. Use {' or '.join(STYLES)}.")
    if not study.summary:
        raise InputError("This study has no method's scores. See its table agreement.")
    if unknown := [name for name in listed(names or ()) if name not in study.measures]:
        raise InputError(f"The study has no measure {unknown[0]}. Use {', '.join(study.measures)}.")
    measures = [study.measures[name] for name in listed(names or ())]
    measures = measures or leading(study.measures, study.by)

    def rows_of(*stems: str) -> Iterator[Row]:
        return (row for stem in stems if stem in study.table_names for row in study.table(stem))

    summary = grouped(rows_of("summary", "overall"), "segment", "measure")
    tests = grouped(rows_of("tests", "overall_tests"), "segment", "measure")
    segments = [*dict.fromkeys(segment for segment, _ in summary)]
    several = len([segment for segment in segments if segment is not None]) > 1
    counts = ["missed", *(["spurious"] if any(row["spurious"] for row in study.summary) else [])]
    named = [several, len(study.methods) > 1 or not several]
    blocks = []
    for segment in segments if several else segments[:1]:
        block = []
        for place, row in enumerate(summary[segment, measures[0].name]):
            first = "" if place else AVERAGE if segment is None else segment
            block.append(
                [Cell(t) for t, kept in zip((first, row["method"]), named, strict=True) if kept]
            )
        for measure in measures:
            rows = summary[segment, measure.name]
            marks = distinctions(measure.column, rows, style, tests[segment, measure.name])
            for cells, row, mark in zip(block, rows, marks, strict=True):
                text = " ".join(measure.estimate(row, style)).strip()
                cells.append(Cell(text, mark in (BEST, AHEAD), _MARKS.get(mark, "")))
        for cells, row in zip(block, summary[segment, measures[0].name], strict=True):
            cells += (Cell(str(row[name])) for name in counts)
        blocks.append(block)

    headings = [title for title, kept in zip(("Structure", "Method"), named, strict=True) if kept]
    headings += [*(measure.heading for measure in measures), *map(str.capitalize, counts)]
    cases = len(study.cases) - study.summary[0]["excluded"]
    who = in_prose(study.methods) if len(study.methods) == 1 else f"{len(study.methods)} methods"
    caption = (
        f"Agreement of {who} with the reference in {counted(cases, 'case')}, as {STYLES[style]}."
    )
    footnote = " ".join(_footnote(study, several and None in segments))
    return ResultsTable(caption, headings, blocks, footnote, sum(named))


def _footnote(study: Study, averaged: bool) -> Iterator[str]:
    if len(study.methods) > 1:
        yield (
            "Bold: best. *: significantly better than every other method. †: significantly worse "
            "than the best (paired two-sided Wilcoxon signed-rank tests with Holm's correction, "
            f"p ≤ {SIGNIFICANCE:g})."
        )
    if averaged:
        yield f"{AVERAGE}: over each case's structures; counts and sizes are summed."
    miss_mm = study.settings.get("miss_mm")
    yield (
        "A missed or spurious structure counts as the worst value: 0 in overlap, and "
        f"{f'{miss_mm:g} {study.length_unit}' if miss_mm else '∞'} in distances."
    )
    if study.cases_left_out:
        yield f"Left out as not delivered: {counted(len(study.cases_left_out), 'case')}."
