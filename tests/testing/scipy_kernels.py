"""Calls the functions of one part of `cupyx.scipy` that launch raw kernels, and saves the results.

python scipy_kernels.py PART FILE
"""

import sys

import cupy
import numpy as np

import cuda_oxide_py as ox

random = np.random.default_rng(0)
x = cupy.asarray(random.standard_normal(512))
times = cupy.linspace(0, 10, 512)


def signal():
    from cupyx.scipy import signal

    sections = cupy.asarray([[0.2, 0.4, 0.2, 1, -0.4, 0.2]])
    return {
        "lfilter": signal.lfilter(sections[0, :3], sections[0, 3:], x),
        "sosfilt": signal.sosfilt(sections, x),
        "upfirdn": signal.upfirdn(x[:8], x, 3, 2),
        "find_peaks": signal.find_peaks(x, prominence=1, width=1)[0],
        "argrelmax": signal.argrelmax(x)[0],
        "max_len_seq": signal.max_len_seq(5)[0],
        "cspline1d": signal.cspline1d(x),
    }


def interpolate():
    from cupyx.scipy import interpolate

    between = (times[1:] + times[:-1]) / 2
    spline = interpolate.BSpline(cupy.arange(20.0), x[:16], 3)
    pieces = interpolate.PchipInterpolator(times, x)
    return {
        "BSpline": spline(between + 3),
        "PPoly": pieces(between),
        "antiderivative": pieces.antiderivative()(between),
        "BPoly": interpolate.BPoly(x[:12].reshape(3, 4), cupy.arange(5.0))(between / 3),
    }


def ndimage():
    from cupyx.scipy import ndimage

    image = x.reshape(16, 32)
    return {
        "spline_filter": ndimage.spline_filter(image),
        "distance_transform_edt": ndimage.distance_transform_edt(image > -1),
        "in three dimensions": ndimage.distance_transform_edt(x.reshape(8, 8, 8) > -1),
        "zoom": ndimage.zoom(image, 1.5),
    }


if __name__ == "__main__":
    with ox.trace() as trace:
        results = {name: array.get() for name, array in globals()[sys.argv[1]]().items()}
    print(f"{len(trace.submissions)} checked launches", file=sys.stderr)
    np.savez(sys.argv[2], launches=len(trace.submissions), **results)
