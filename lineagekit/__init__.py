"""Column-level lineage for Polars and SQL pipelines.

Importing the package registers `LazyFrame.lineage`. The names in `__init__.pyi` load when first used.
"""

import lazy_loader

from lineagekit.runtime import namespace as _namespace  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
