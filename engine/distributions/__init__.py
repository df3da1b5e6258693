"""Uncertain forecasts, behind one interface. Mixtures load on first use, since they need numba."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
