"""api.py runs this under the pytest plug-in."""

import numpy as np
import pytest

import ascjit


def test_the_options_reach_the_engine(ascjit_engine):
    assert ascjit_engine.threads == 1 and ascjit_engine.soc.name == "Ascend910B3"
    successor = ascjit_engine.compile_file("kernels/plain.cpp").kernel("successor")
    with pytest.raises(ascjit.CheckError):
        successor[1](np.zeros(1, np.int32), 2**31 - 1)
