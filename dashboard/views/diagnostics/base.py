"""What the diagnostics' cards share: the station's series, its predictors and the network."""

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.selection import Selection, one_of
from trueplume.dashboard.views.cards import Card
from trueplume.dashboard.views.verification.base import Charts, dates
from trueplume.engine.diagnostics import network
from trueplume.engine.diagnostics.record import Record
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.pipeline import diagnose
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, part
from trueplume.engine.schema.units import printed
from trueplume.engine.schema.variables import Variable, describe, variable_of
from trueplume.engine.workspace.series import Series

_RUN = ("method", "start", "end", "units", "statistic")
STATION: tuple[str, ...] = (*_RUN, "station")
NETWORK: tuple[str, ...] = (*_RUN, "area")
RAW = "raw"  # the predictor that is always there


def site(selection: Selection, progress: Progress) -> Site:
    return selection.remember(
        "site", STATION, lambda: Site(_record(selection, [selection.station or ""], progress))
    )


def stations(selection: Selection, progress: Progress) -> pd.DataFrame:
    def measure() -> pd.DataFrame:
        ids = selection.stations.index.tolist()
        return network.table(_record(selection, ids, part(progress, 0, 2)), part(progress, 1, 2))

    return selection.remember("diagnosed stations", NETWORK, measure)


def predictors(selection: Selection) -> dict[str, Series]:
    return selection.remember("predictors", (), lambda: diagnose.predictors(selection.subject))


def predictor_labels(selection: Selection) -> dict[str, str]:
    labels = {
        name: describe(name, series.attrs["units"]).label + " (observed)" * ("time" in series.axes)
        for name, series in predictors(selection).items()
    }
    return labels | {RAW: "Raw forecast"}


def predictor_name(selection: Selection) -> str:
    return one_of(selection.asked.predictor, predictor_labels(selection))


def predictor_label(selection: Selection) -> str:
    return predictor_labels(selection)[predictor_name(selection)]


def predictor(selection: Selection, progress: Progress, name: str = "") -> xr.DataArray:
    """The named one or the chosen one, at the station's times."""
    name, found = name or predictor_name(selection), site(selection, progress)
    if name == RAW:
        return found.record.forecasts[RAW][0].sel(time=found.series.index.to_numpy())
    line = selection.remember(
        f"predictor {name}", STATION, lambda: diagnose.predictor(predictors(selection)[name], found)
    )
    if not (line.notnull().to_numpy() & found.series["observed"].notna()).any():
        label = variable_of(line).label
        raise TrueplumeError(f"{label} has no value at this station's times in this period.")
    return line


def station_name(selection: Selection) -> str:
    return selection.subject.stations["name"].get(selection.station, "this station")


def squared(variable: Variable) -> str:
    return "" if variable.circular else f"({printed(variable.units)})²"


def labelled(selection: Selection, table: pd.DataFrame, column: str) -> pd.DataFrame:
    """The two columns that `column` names, with `{}` for raw and corrected, named for a legend."""
    names = {"raw": "raw", selection.run.label: "corrected"}
    return table.reindex(columns=[column.format(each) for each in names.values()]).set_axis(
        list(names), axis=1
    )


def colours(selection: Selection) -> dict[str, str]:
    return {"raw": selection.look.raw, selection.run.label: selection.look.corrected}


def explain(card: Card, selection: Selection, reading: str, finding: str = "") -> None:
    """How to read a card's plot, and what it says here."""
    card.head(selection, Markup("{}<strong>{}</strong>").format(reading, finding))


class AtStation(Charts):
    uses = STATION


def _record(selection: Selection, ids: list[str], progress: Progress) -> Record:
    subject = selection.subject
    subject.require_forecasts()
    forecast = np.intersect1d(ids, subject.forecasts.axes["station"])
    if not len(forecast):
        raise TrueplumeError("There is no forecast here. Choose another station or area.")
    period = Period.of(*dates(selection))
    return diagnose.record(
        selection.run, period, selection.statistic, forecast, selection.units, progress
    )
