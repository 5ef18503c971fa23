"""Expectations, checks and contracts: three ways to write a rule, and one engine behind them.

The names in `__init__.pyi` load when first used, so a build that only attaches rules needs no engine.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
