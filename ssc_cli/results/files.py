"""Writing files so that each is whole or absent."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ssc_cli.errors import OutputError

Content = bytes | memoryview | str | Iterable[str]


def write_files(contents: Mapping[Path, Content]) -> None:
    """Write each beside its destination; only when all are written, rename them into place, in order."""
    drafts = {path: path.with_name(f".{os.urandom(8).hex()}.tmp") for path in contents}
    try:
        for path, content in contents.items():
            with drafts[path].open("xb") as file:
                for piece in [content] if isinstance(content, bytes | memoryview | str) else content:
                    file.write(piece.encode() if isinstance(piece, str) else piece)
        for path in contents:
            drafts[path].replace(path)
            del drafts[path]
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def cannot_write(path: Path, error: OSError) -> OutputError:
    cause = "a file is in the way" if isinstance(error, FileExistsError) else (error.strerror or str(error)).lower()
    return OutputError(f"{path}: cannot write there ({cause}); mend that, or choose another place")
