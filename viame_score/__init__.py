"""Score detectors and trackers against annotated truth. Start with `score`."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `--help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
