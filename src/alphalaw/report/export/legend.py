"""Build the legend of an exported figure, in which every kind of mark has an entry and no two entries look alike.

A paper may be printed without colour, so each series of dots also gets a symbol of its own.

A guide is a mark that is not a series: a dashed line, a shaded band or an arrow. The trace of a line or a band has its
legend's text in `meta`. An entry is a trace whose only point is `GAP`, so it draws nothing.

Here a trace is plotly's word for one series of points.
"""

from collections.abc import Sequence

from alphalaw.report.blocks.traces import GAP, PlotlyJson, build_trace, plotly_text
from alphalaw.report.styles import GREY, PALETTE, Style

SERIES_SYMBOLS = ("circle", "square", "triangle-up", "triangle-down", "cross", "x", "star")
"""plotly's names for the symbols that series take in turn."""
LOOK_ATTRIBUTES = ("name", "legendgroup", "mode", "line", "opacity", "fill", "fillcolor")
"""The attributes that a legend's entry takes from its series."""
BOUND_LABELS = {"triangle-left": "at most this value", "triangle-right": "at least this value"}
"""What the arrows mean that a chart draws where only a bound is known."""


class Legend:
    """Collects the legend's entries from the traces of one panel after another."""

    def __init__(self) -> None:
        self._series: dict[str, PlotlyJson] = {}
        self._guides: dict[str, PlotlyJson] = {}
        self._symbols: dict[str, str] = {}
        self._names_by_colour: dict[str, list[str]] = {}

    def add(self, traces: Sequence[PlotlyJson]) -> list[PlotlyJson]:
        """Note the entries that these traces need, and return the traces with their series' symbols."""
        restyled_traces = []
        for original in traces:
            trace = self._with_series_symbol(original) if _is_named_series_of_dots(original) else original
            if trace.get("meta"):
                self._add_guide(trace)
            elif original["showlegend"]:
                self._series.setdefault(trace["name"], self._build_entry(trace))
            for arrow in BOUND_LABELS.keys() & set(list_symbols(trace)):
                marker = {"size": 9, "symbol": arrow}
                self._guides[arrow] = build_trace(Style(BOUND_LABELS[arrow], GREY), [GAP], marker=marker)
            restyled_traces.append(trace | {"showlegend": False})
        return restyled_traces

    def entries(self) -> list[PlotlyJson]:
        """Return a trace with no points for each entry: first the series, and then what they are compared with."""
        dots_first = sorted(self._series.values(), key=lambda entry: entry["name"] not in self._symbols)
        return [*dots_first, *self._guides.values()]

    def _with_series_symbol(self, trace: PlotlyJson) -> PlotlyJson:
        """Give a series the symbol that goes with its colour.

        A series that must share its colour with an earlier one gets the next symbol.
        """
        colour = trace["marker"]["color"]
        names = self._names_by_colour.setdefault(colour, [])
        if trace["name"] not in names:
            names.append(trace["name"])
        colour_index = PALETTE.index(colour) if colour in PALETTE else len(PALETTE)
        # The second series of one colour takes the symbol after the first's, and so on.
        own_symbol = SERIES_SYMBOLS[(colour_index + names.index(trace["name"])) % len(SERIES_SYMBOLS)]
        self._symbols[trace["name"]] = own_symbol

        symbols = [own_symbol if symbol == "circle" else symbol for symbol in list_symbols(trace)]
        return trace | {"marker": trace["marker"] | {"symbol": symbols if len(set(symbols)) > 1 else symbols[0]}}

    def _build_entry(self, trace: PlotlyJson) -> PlotlyJson:
        symbol = self._symbols.get(trace["name"]) or list_symbols(trace)[0]
        look = {key: value for key, value in trace.items() if key in LOOK_ATTRIBUTES}
        return build_trace(Style(trace["name"]), [GAP]) | look | {"marker": trace["marker"] | {"symbol": symbol}}

    def _add_guide(self, trace: PlotlyJson) -> None:
        """Add a dashed line or a band, in grey.

        If the same look means different things on different axes, its entry lists every meaning.
        """
        line = trace["line"] | {"color": GREY}
        look = f"{line.get('dash')} {line['width']}"
        label = plotly_text(trace["meta"])
        if look not in self._guides:
            style = Style(trace["meta"], GREY, "line")
            self._guides[look] = build_trace(style, [GAP], line=line, opacity=trace.get("opacity", 1))
        elif label not in self._guides[look]["name"]:
            self._guides[look]["name"] += f", or {label}"


def list_symbols(trace: PlotlyJson) -> list[str]:
    """Return the symbol of each of a trace's points."""
    symbol = trace["marker"].get("symbol", "circle")
    return symbol if isinstance(symbol, list) else [symbol] * len(trace["x"])


def _is_named_series_of_dots(trace: PlotlyJson) -> bool:
    # A reference, which is a grey mark to compare with, has no tooltips. It keeps its own shape.
    return bool(trace["name"]) and "markers" in trace["mode"] and "hovertext" in trace
