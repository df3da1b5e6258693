from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options

if TYPE_CHECKING:
    import pandas as pd

    from trueplume.engine.pipeline.diagnose import Diagnosis

_SHOWN = ("outlook", "gain", "ioa_raw", "ioa_corrected", "distance_raw", "irregularity_raw")
_AT_EACH_END = 5


def diagnose(
    workspace: options.Workspace,
    variable: options.Variable,
    method: Annotated[str, Option(metavar="M", help="A method, or raw.")],
    station: Annotated[str | None, Option(metavar="ID", help="Only this one, in full.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help=".csv for the stations, or .nc for one station.")
    ] = None,
    start: options.Start = None,
    end: options.End = None,
    split: Annotated[
        str | None,
        Option(metavar="T", help="Diagnose the cycles before T, and score the gain on the rest."),
    ] = None,
    lead: Annotated[
        list[int] | None, Option(metavar="H", help="Only this lead. Repeatable.")
    ] = None,
    daily: options.Daily = False,
    statistic: options.Statistic = None,
    units: options.Units = None,
    settings: options.Settings = None,
    source: options.Source = None,
) -> None:
    """Say where a correction helps, with wavelets and time warping."""
    with options.progress_bar("Diagnosing") as progress:
        found = engine.diagnose(
            workspace,
            variable,
            method,
            station=station,
            start=start,
            end=end,
            split=split,
            leads=lead or (),
            daily=daily,
            statistic=statistic,
            units=units,
            out=out,
            settings=options.pairs(settings, "--set"),
            source=source,
            progress=progress,
        )
    print(_summary(found) + (f"\n\nWrote {out}" if out else ""))


def _summary(found: "Diagnosis") -> str:
    attrs, table = found.attrs, found.stations.sort_values("gain", ascending=False)
    heading = f"{attrs['method']} for {attrs['variable']} in {attrs['value_units']}"
    heading += ", on simulated data" * ("data" in attrs)
    if len(table) == 1:
        cells = table.reset_index().iloc[0].items()
        rows = (f"{k:<24}{f'{v:.2f}' if isinstance(v, float) else v}" for k, v in cells)
        return "\n".join([f"{heading}:", *rows])
    counts = ", ".join(f"{name} at {n}" for name, n in table["outlook"].value_counts().items())
    parts = [f"{heading}: {counts} of {len(table)} stations."]
    ends = table[["name", *_SHOWN]].reset_index()
    if len(ends) > 2 * _AT_EACH_END:
        ends = ends.drop(ends.index[_AT_EACH_END:-_AT_EACH_END])
    parts.append(f"Most and least gain, as the part of the raw RMSE removed:\n{_as_text(ends)}")
    if len(links := found.links.dropna()):
        parts.append(f"Rank correlations across stations, with 95% intervals:\n{_as_text(links)}")
    return "\n\n".join(parts)


def _as_text(table: "pd.DataFrame") -> str:
    return table.to_string(index=False, float_format="{:.2f}".format, na_rep="")
