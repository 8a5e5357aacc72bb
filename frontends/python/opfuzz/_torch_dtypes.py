"""PyTorch's types by opfuzz's names, and back. Apart from _dtypes.py, which needs no framework."""

import torch

from ._dtypes import FRAMEWORK_NAMES

DTYPES = {label: getattr(torch, name) for label, name in FRAMEWORK_NAMES.items()}
LABELS = {dtype: label for label, dtype in DTYPES.items()}
