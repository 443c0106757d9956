"""A leg's record: how each step ended, and which one was running when it was last saved."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sbxci.host import BadInput
from sbxci.reports import printable

SCHEMA = "sbx-leg/1"
MAX_BYTES = 1 << 20


@dataclass
class Record:
    exit_codes: dict[str, int] = field(default_factory=dict)
    seconds: dict[str, int] = field(default_factory=dict)
    running: str | None = None

    def save(self, path: Path) -> None:
        """A leg that is killed leaves the old record or the new one, never half of one."""
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps({"schema": SCHEMA, **asdict(self)}, indent=2) + "\n")
        draft.replace(path)


def load(path: Path) -> Record:
    try:
        with path.open("rb") as file:
            record = json.loads(file.read(MAX_BYTES))
        if record["schema"] != SCHEMA:
            raise ValueError(f"the schema is not {SCHEMA}")
        return Record(
            dict(record["exit_codes"]), dict(record.get("seconds", {})), record.get("running")
        )
    except OSError as error:
        raise BadInput(f"cannot read {path.name}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(printable(f"{path.name} is not a leg's record: {error}")) from error
