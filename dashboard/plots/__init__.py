"""Data in, HoloViews and GeoViews out. A plot knows no widget and no workspace."""

import holoviews as hv
import holoviews.plotting.bokeh

hv.Store.set_current_backend("bokeh")
hv.renderer("bokeh").webgl = False  # without a GPU it is several times slower than canvas
