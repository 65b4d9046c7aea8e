"""Present results: as text, as JSON and as each mode's files. Only this folder prints or draws."""

import lazy_loader

# The names in __init__.pyi load on first use, so that tables do not wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
