"""Pixels and text in, candidates out. No Qt and no SQL."""

import os

# OpenCV reads this once, when it loads. Taben checks sizes against its own, higher limit.
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(1 << 32))
# Torch would keep its plans for the last thousand shapes of convolution, and every scan brings new ones.
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
# While another program has a core, threads that spin as they wait make a network several times slower.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
