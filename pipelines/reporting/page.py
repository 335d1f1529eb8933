"""Findings as one HTML file that needs nothing else."""

import base64
import gzip
import hashlib
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from pipelines.reporting import wording
from pipelines.reporting.findings import Findings
from pipelines.reporting.periods import DAY
from pipelines.reporting.stories import in_reading_order
from pipelines.reporting.tallies import Shares

LARGEST_PAGE = 4_800_000
_COLOURS = 6
# Labels whose colour means something. They are always in view.
_HUES = {"sadness": 0, "joy": 1, "optimism": 2, "anger": 3, "unclear": "muted", "no": "muted"}
_FILTERS = "number counted percent date moment period duration symbol name capital as_written link"


@dataclass(frozen=True)
class Series:
    label: str
    colour: str
    """The name of a CSS variable."""
    total: int
    counts: list[int]


def render(findings: Findings, source: str) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update({name: getattr(wording, name) for name in _FILTERS.split()})
    template = environment.get_template("page.html")
    tasks = [(shares, *_series(shares)) for shares in findings.shares]
    context = {
        **vars(findings),
        **_assets(),
        "source": source,
        "DAY": DAY,
        "tasks": tasks,
        "colours": {
            s.label: s.colour for shares, top, _ in tasks if shares.task.name == "category" for s in top
        },
        "charts": {
            "timeline": _timeline_chart(findings),
            "shares": [_shares_chart(shares, top) for shares, top, _ in tasks],
        },
    }
    stories = findings.stories
    while True:
        page = template.render(context, stories=in_reading_order(stories)).encode()
        if len(page) <= LARGEST_PAGE or not stories:
            return page
        stories = stories[: len(stories) * 2 // 3]


def _assets() -> dict[str, str]:
    """The chart library is packed, or it would fill the page. The policy lets no other script run."""
    folder = files(__package__) / "templates"
    library, script = get_plotlyjs().encode(), (folder / "page.js").read_text("utf-8")
    hashes = [base64.b64encode(hashlib.sha256(code).digest()).decode() for code in (library, script.encode())]
    scripts = " ".join(f"'sha256-{digest}'" for digest in hashes)
    return {
        "policy": f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {scripts}",
        "style": Markup((folder / "page.css").read_text("utf-8")),
        "script": Markup(script),
        "library": base64.b64encode(gzip.compress(library, compresslevel=4, mtime=0)).decode(),
    }


def _series(shares: Shares) -> tuple[list[Series], dict[str, int]]:
    """As many labels as colours can tell apart, with the rest as one; and that rest, label by label."""
    rest = Counter(shares.totals)
    hues = {label: _HUES[label] for label in rest if label in _HUES}
    free = [hue for hue in range(_COLOURS) if hue not in hues.values()]
    hues.update(zip((label for label in rest if label not in _HUES), free, strict=False))
    shown = sorted((label for label in rest if label in hues), key=lambda label: hues[label] == "muted")
    series = [
        Series(label, f"--hue-{hues[label]}", rest.pop(label), shares.over_time[label]) for label in shown
    ]
    if rest:
        counts = [sum(column) for column in zip(*(shares.over_time[label] for label in rest), strict=True)]
        series.append(Series(wording.counted(len(rest), "other"), "--hue-rest", rest.total(), counts))
    return series, dict(rest.most_common(30))


def _timeline_chart(findings: Findings) -> dict[str, Any] | None:
    if not (timeline := findings.timeline):
        return None
    return {
        "starts": list(timeline.periods.starts),
        "step": timeline.periods.step,
        "names": [wording.period(start, timeline.periods.step) for start in timeline.periods.starts],
        "tweets": timeline.tweets,
        "disasters": None if findings.headline.disasters is None else timeline.disasters,
        "stories": timeline.stories,
        "bursts": [[event.burst.start, event.burst.end] for event in findings.events],
    }


def _shares_chart(shares: Shares, series: list[Series]) -> dict[str, Any] | None:
    if not (periods := shares.periods):
        return None
    return {
        "starts": list(periods.starts),
        "step": periods.step,
        "names": [wording.period(start, periods.step) for start in periods.starts],
        "series": [
            {
                "name": f"{wording.symbol(s.label)} {wording.name(s.label)}",
                "colour": s.colour,
                "counts": s.counts,
            }
            for s in series
        ],
    }
