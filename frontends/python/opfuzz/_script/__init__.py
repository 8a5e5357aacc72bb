"""A finding as a script that fails without opfuzz, for a bug report."""

from .namespace import NoScript
from .writer import write_script

__all__ = ["NoScript", "write_script"]
