"""Area means and their biases, as Huang et al. (2017) show them."""

import pandas as pd

from trueplume.dashboard.plots import scores, words
from trueplume.dashboard.selection import Selection
from trueplume.dashboard.views.cards import Card, Choose
from trueplume.dashboard.views.verification import base
from trueplume.engine.pipeline.stations import ELSEWHERE
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress

HOURLY_UP_TO_DAYS = 45
SEASONS = ("Dec–Feb", "Mar–May", "Jun–Aug", "Sep–Nov")


def area_cards(choose: Choose) -> list[Card]:
    return [Means(diurnal=False), Means(diurnal=True)]


def bias_cards(choose: Choose) -> list[Card]:
    return [RegionalBias(), SeasonalBias()]


def _require_hours(selection: Selection) -> None:
    if selection.statistic:
        cure = "" if selection.subject.is_daily else " Switch to hourly values to see it."
        raise TrueplumeError(f"Daily values have no diurnal cycle.{cure}")


class Means(base.Charts):
    """Observed and forecast, with a chart each for West and East."""

    def __init__(self, diurnal: bool) -> None:
        self._diurnal = diurnal
        super().__init__("wide", most=3)

    def title(self, selection: Selection) -> str:
        what = "Mean diurnal cycle" if self._diurnal else "Area mean"
        return f"{what}: {base.described(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        first, last = base.dates(selection)
        by = "time" if (last - first).days <= HOURLY_UP_TO_DAYS else "date"
        if self._diurnal:
            _require_hours(selection)
        by = "hour" if self._diurnal else "date" if selection.statistic else by
        table = base.grouped(selection, progress, "side", by)
        return table.assign(x=table[by] if self._diurnal else pd.to_datetime(table[by]))

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        names = ["raw", selection.run.label, "observed"]
        axis = scores.HOURS if self._diurnal else scores.DATES
        sides, plots = sorted(data["side"].unique(), reverse=True), []
        for side in sides:
            rows = data[data["side"] == side]
            table = rows.pivot(index="x", columns="method", values="mean_forecast")
            table["observed"] = rows.groupby("x")["mean_observed"].first()
            if not self._diurnal and len(table) > 1:  # a gap stays a gap
                table = table.asfreq(table.index.diff().min())
            plots.append(
                scores.lines(
                    table,
                    base.colours(selection, names),
                    selection.look,
                    ylabel=words.heading(selection.variable),
                    title=side * (len(sides) > 1),
                    **axis,
                )
            )
        self.show(plots)
        means = "of each local day" if "date" in data else "of each hour (UTC)"
        self.head(selection, "" if self._diurnal else f"The mean {means}, over stations and leads")


class BiasPair(base.Charts):
    """The bias of raw and of the chosen method, on one scale."""

    def __init__(self) -> None:
        super().__init__("wide", most=2)

    def draw(self, selection: Selection, data: pd.DataFrame) -> None:
        names = {"raw": "Raw model", selection.run.label: f"Corrected by {selection.run.label}"}
        data = data[data["method"].isin(names)]
        colours = selection.look.colours(data["line"].unique())
        limits = scores.padded(pd.concat([data["bias"], pd.Series([0.0])]).to_numpy())
        axis = scores.HOURS if "hour" in data else scores.DATES
        draw = scores.lines if "hour" in data else scores.months
        self.show(
            [
                draw(
                    data[data["method"] == name].pivot(index="x", columns="line", values="bias"),
                    colours,
                    selection.look,
                    level=0,
                    ylim=limits,
                    ylabel=words.heading(selection.variable, "Bias"),
                    title=title,
                    **axis,
                )
                for name, title in names.items()
            ]
        )


class RegionalBias(BiasPair):
    def title(self, selection: Selection) -> str:
        return f"Monthly bias by region: {base.described(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        table = base.grouped(selection, progress, "region", "month")
        regions = table["region"]
        names = regions.replace(ELSEWHERE, "All stations") if regions.nunique() == 1 else regions
        return table.assign(x=pd.to_datetime(table["month"]), line=names)


class SeasonalBias(BiasPair):
    def title(self, selection: Selection) -> str:
        return f"Diurnal bias by season: {base.described(selection)}"

    def load(self, selection: Selection, progress: Progress) -> pd.DataFrame:
        """By month, if there are few."""
        _require_hours(selection)
        by_month = base.grouped(selection, progress, "month", "hour")
        if by_month["month"].nunique() <= len(SEASONS):
            return by_month.assign(x=by_month["hour"], line=by_month["month"])
        seasons = pd.to_datetime(by_month["month"]).dt.month % 12 // 3
        sums = (
            by_month.assign(season=seasons, total=by_month["bias"] * by_month["n"])
            .groupby(["method", "season", "hour"], as_index=False)[["total", "n"]]
            .sum()
        )
        names = sums["season"].map(dict(enumerate(SEASONS)))
        return sums.assign(bias=sums["total"] / sums["n"], x=sums["hour"], line=names)
