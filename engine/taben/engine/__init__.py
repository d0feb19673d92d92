"""Pixels and text in, candidates out. No Qt and no SQL."""

import os

# OpenCV reads this once, when it loads. Taben checks sizes against its own, higher limit.
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(1 << 32))
