"""LightGBM's own loader and scorer, through its C API.

Its Python package imports scikit-learn and pandas, which takes longer than all the rest of explaining a case.
"""

import ctypes
import runpy
import weakref
from importlib.metadata import distribution

import numpy as np

from engine.arrays import Floats

_FLOAT64, _ROW_MAJOR, _NORMAL_PREDICTION, _FIRST_ROUND = 1, 1, 0, 0
_PACKAGE = distribution("lightgbm")
VERSION = _PACKAGE.version
# The one module of the package that loads the library, run alone.
_LIBRARY: ctypes.CDLL = runpy.run_path(str(_PACKAGE.locate_file("lightgbm/libpath.py")))["_LIB"]
_LIBRARY.LGBM_GetLastError.restype = ctypes.c_char_p


class Booster:
    """Raises ValueError with LightGBM's message."""

    def __init__(self, text: str, rounds: int) -> None:
        self._handle, self._rounds = ctypes.c_void_p(), rounds
        total, outputs = ctypes.c_int(), ctypes.c_int64()
        _check(_LIBRARY.LGBM_BoosterLoadModelFromString(text.encode(), ctypes.byref(total), ctypes.byref(self._handle)))
        weakref.finalize(self, _LIBRARY.LGBM_BoosterFree, self._handle).atexit = False
        # It writes its outputs without asking how much room there is.
        _check(
            _LIBRARY.LGBM_BoosterCalcNumPredict(
                self._handle, 1, _NORMAL_PREDICTION, _FIRST_ROUND, rounds, ctypes.byref(outputs)
            )
        )
        if outputs.value != 1:
            raise ValueError(f"it gives {outputs.value} outputs a row")

    def predict(self, values: Floats) -> Floats:
        rows, outputs = np.ascontiguousarray(values, np.float64), np.empty(len(values))
        _check(
            _LIBRARY.LGBM_BoosterPredictForMat(
                self._handle,
                ctypes.c_void_p(rows.ctypes.data),
                _FLOAT64,
                *rows.shape,
                _ROW_MAJOR,
                _NORMAL_PREDICTION,
                _FIRST_ROUND,
                self._rounds,
                b"num_threads=1",
                ctypes.byref(ctypes.c_int64()),
                ctypes.c_void_p(outputs.ctypes.data),
            )
        )
        return outputs


def _check(status: int) -> None:
    if status:
        raise ValueError(_LIBRARY.LGBM_GetLastError().decode(errors="replace"))
