import pytest

from trueplume.engine import TrueplumeError
from trueplume.engine.readers import Hints
from trueplume.engine.readers.fits import read_fit


def read(tmp_path, weight):
    rows = ["Member;Weight;Units;Method;Remark", "ETA;0,25;K;BMA;checked", f"GFS;{weight};K;BMA;"]
    (tmp_path / "fit.csv").write_text("\n".join(rows))
    return read_fit(tmp_path / "fit.csv", Hints())


def test_a_fit_saved_by_a_spreadsheet_is_read_without_its_remarks(tmp_path):
    fit = read(tmp_path, "0,75")
    assert fit.to_dataframe().to_dict() == {"weight": {"ETA": 0.25, "GFS": 0.75}}
    assert fit.attrs == {"units": "K", "method": "bma"}


def test_one_unreadable_parameter_stops_the_read(tmp_path):
    with pytest.raises(TrueplumeError, match="line 3"):
        read(tmp_path, "#DIV/0!")
