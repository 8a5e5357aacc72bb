"""What `opfuzz.check` returns."""

import json
import re
from typing import Any

from ._advice import numerics_to_declare


class Record(dict[str, Any]):
    """An object of the JSON report. Its keys are attributes too."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None


class Report(Record):
    """The JSON report of docs/command-line.md. `str` gives it in words.

    It is true only if nothing was found and nothing is inconclusive, so it can be asserted.
    """

    def __init__(self, text_of_json: str, text: str, exit_status: int) -> None:
        super().__init__(json.loads(text_of_json, object_hook=Record))
        # The command's block is for a manifest.
        block = re.search(rf"^# .*\n{re.escape(self['declare'])}", text, re.MULTILINE)
        advice = numerics_to_declare([self["declare"]])
        self.text = text.replace(block[0], advice) if advice and block else text
        self.exit_status = exit_status

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        results = [f"{each.kernel} {each.dtype}: {each.result}" for each in self["targets"]]
        return f"<opfuzz.Report of {'; '.join(results)}>"
