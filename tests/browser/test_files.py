import xarray as xr

from trueplume import engine


def test_the_downloads_hold_the_cases_in_view(visit, site, small_example):
    first, last = engine.Workspace(small_example).forecasts("pm25").steps[[-6, -3]].astype("M8[D]")
    page = visit(f"{site}?tab=verification&section=files&start={first}&end={last}").page

    def fetched(ending):
        with page.expect_download() as download:
            page.get_by_text(f"{last}{ending}").click()
        return download.value.path()

    cases = engine.verify(small_example, "pm25", "kfan", start=first, end=last)["n"].item()
    lines = [line.split() for line in fetched(".stat").read_text().splitlines()]
    assert sum(int(line[24]) for line in lines if line[1::22][:2] == ["kfan", "SL1L2"]) == cases
    assert xr.load_dataset(fetched("-verif.nc"), engine="netcdf4")["obs"].count() == cases
    assert xr.load_dataset(fetched(".nc"), engine="netcdf4").attrs["data"] == "simulated"
