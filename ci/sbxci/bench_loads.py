"""The files that the benchmark unpacks and installs."""

import io
import json
import tarfile
from collections.abc import Mapping
from pathlib import Path

FILES_PER_FOLDER = 30
SOURCE = "module.exports = value => value;\n" * 30


def write_archive(path: Path, files: Mapping[str, str]) -> Path:
    with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path


def small_files(path: Path, numbers: range) -> Path:
    names = (f"out/folder{n // FILES_PER_FOLDER}/file{n}.js" for n in numbers)
    return write_archive(path, dict.fromkeys(names, SOURCE))


def npm_project(folder: Path, count: int) -> None:
    """It depends on tarballs beside it, so that npm needs no registry."""
    (folder / "tarballs").mkdir()
    dependencies = {}
    for name in (f"part{number}" for number in range(count)):
        files = {f"package/lib{n % 3}/file{n}.js": SOURCE for n in range(FILES_PER_FOLDER)}
        manifest = {"name": name, "version": "1.0.0", "bin": "lib0/file0.js"}
        files["package/package.json"] = json.dumps(manifest)
        write_archive(folder / "tarballs" / f"{name}.tgz", files)
        dependencies[name] = f"file:tarballs/{name}.tgz"
    (folder / "package.json").write_text(json.dumps({"dependencies": dependencies}))
