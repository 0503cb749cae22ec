"""Which file `require` or `import` means, by Node's rules for paths and packages."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

_SEPARATOR = f"[/{re.escape(os.sep)}]"
_PATH = re.compile(rf"\.\.?({_SEPARATOR}|$)|{_SEPARATOR}")
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]+)(.*)", re.DOTALL)
_SUFFIXES = (".js", ".json")
# A package's `exports` can't lead out of its folder, or into another package.
_FORBIDDEN_SEGMENTS = frozenset({".", "..", "node_modules"})

Manifest = dict[str, Any]


class ResolutionError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code  # as Node names it


def manifest_in(folder: Path) -> Manifest | None:
    path = folder / "package.json"
    try:
        return dict(json.loads(path.read_text("utf-8-sig", "replace"))) if path.is_file() else None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a valid package file: {error}") from None


def package_around(file: Path) -> tuple[Path, Manifest]:
    """The nearest package file's folder and contents, which are empty if there is none."""
    for folder in file.absolute().parents:
        if folder.name == "node_modules":
            break
        if (manifest := manifest_in(folder)) is not None:
            return folder, manifest
    return file.parent, {}


def _as_file(path: Path, suffixes: tuple[str, ...] = ("", *_SUFFIXES)) -> Path | None:
    return next((file for end in suffixes if os.path.isfile(file := Path(f"{path}{end}"))), None)


def _as_folder(folder: Path) -> Path | None:
    main = (manifest_in(folder) or {}).get("main")
    if isinstance(main, str) and main:
        found = _as_file(folder / main) or _as_file(folder / main / "index", _SUFFIXES)
        if found:
            return found
    return _as_file(folder / "index", _SUFFIXES)


def _best_entry(table: Manifest, key: str) -> tuple[object, str | None]:
    """The target for a key of `exports` or `imports`, and what its `*` stands for."""
    if key in table and "*" not in key:
        return table[key], None
    patterns = (pattern for pattern in table if pattern.count("*") == 1)
    for pattern in sorted(patterns, key=lambda text: (text.index("*"), len(text)), reverse=True):
        before, after = pattern.split("*")
        if key.startswith(before) and key.endswith(after) and len(key) >= len(pattern):
            return table[pattern], key[len(before) : len(key) - len(after)]
    return None, None


class Resolution:
    """One request. A result that starts with `node:` is a built-in module."""

    def __init__(self, importer: str, is_import: bool, is_page: bool) -> None:
        self._importer = Path(importer).absolute()
        self._is_import = is_import
        self._conditions = {"default", "import" if is_import else "require"}
        self._conditions |= {"browser"} if is_page else {"node", "module-sync"}

    def file_for(self, specifier: str) -> str:
        found: Path | str
        if self._is_import and specifier.startswith("file:"):
            from urllib.request import url2pathname  # It takes long to import.

            found = self._exact(Path(url2pathname(urlsplit(specifier).path)))
        elif _PATH.match(specifier) or os.path.isabs(specifier):
            found = self._under(self._importer.parent, specifier) or self._missing(specifier)
        elif specifier.startswith("#"):
            found = self._private(specifier)
        else:
            found = self._in_package(specifier)
        return found if isinstance(found, str) else str(found.resolve())

    def _missing(self, name: object, what: str = "module") -> Path:
        if self._is_import:
            message = f"Cannot find {what} '{name}' imported from {self._importer}"
            raise ResolutionError("ERR_MODULE_NOT_FOUND", message)
        message = f"Cannot find module '{name}' from {self._importer}"
        raise ResolutionError("MODULE_NOT_FOUND", message)

    def _exact(self, path: Path) -> Path:
        path = Path(os.path.normpath(path))
        if self._is_import and os.path.isdir(path):
            message = f"Directory import '{path}' is not supported resolving ES modules"
            raise ResolutionError("ERR_UNSUPPORTED_DIR_IMPORT", message)
        if self._is_import and (meant := _as_file(path)) not in (None, path):
            message = f"Cannot find module '{path}': `import` needs the whole name, {meant}"
            raise ResolutionError("ERR_MODULE_NOT_FOUND", message)
        return path if os.path.isfile(path) else self._missing(path)

    def _under(self, folder: Path, name: str) -> Path | None:
        """Only `require` tries suffixes and folders. To `import`, the name is a URL."""
        if self._is_import:
            return self._exact(folder / unquote(re.split("[?#]", name)[0]))
        path = Path(os.path.normpath(folder / name))
        names_folder = os.path.basename(name) in ("", ".", "..")
        return (None if names_folder else _as_file(path)) or _as_folder(path)

    def _in_package(self, specifier: str) -> Path | str:
        parts = _PACKAGE.fullmatch(specifier)
        if not parts:
            return self._missing(specifier)
        name, subpath = parts[1], f".{parts[2]}"
        own_folder, own = package_around(self._importer)
        if own.get("name") == name and own.get("exports") is not None:
            return self._exported(own_folder, own["exports"], subpath)
        for above in self._importer.parents:
            folder = above / "node_modules" / name
            exports = (manifest_in(folder) or {}).get("exports")
            if exports is not None:
                return self._exported(folder, exports, subpath)
            if self._is_import and os.path.isdir(folder):
                found = _as_folder(folder) if subpath == "." else self._under(folder, subpath)
                return found or self._missing(specifier, "package")
            if not self._is_import and (found := self._under(above / "node_modules", specifier)):
                return found
        return self._missing(name if self._is_import else specifier, "package")

    def _exported(self, folder: Path, exports: object, subpath: str) -> Path | str:
        has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        table = exports if has_subpaths and isinstance(exports, dict) else {".": exports}
        if found := self._target(folder, *_best_entry(table, subpath), is_private=False):
            return found if isinstance(found, str) else self._exact(found)
        missing = f"Package subpath '{subpath}' is not defined by \"exports\""
        message = 'No "exports" main defined' if subpath == "." else missing
        raise ResolutionError(
            "ERR_PACKAGE_PATH_NOT_EXPORTED", f"{message} in {folder / 'package.json'}"
        )

    def _private(self, specifier: str) -> Path | str:
        folder, manifest = package_around(self._importer)
        imports = manifest.get("imports")
        if not isinstance(imports, dict) and not self._is_import:
            return self._missing(specifier)
        entry = _best_entry(imports if isinstance(imports, dict) else {}, specifier)
        if found := self._target(folder, *entry, is_private=True):
            return found if isinstance(found, str) else self._exact(found)
        message = f'Package import specifier "{specifier}" is not defined in package'
        raise ResolutionError(
            "ERR_PACKAGE_IMPORT_NOT_DEFINED", f"{message} {folder / 'package.json'}"
        )

    def _target(
        self, folder: Path, target: object, star: str | None, is_private: bool
    ) -> Path | str | None:
        """None if no condition matches, and an empty string if the package rules the key out."""
        if isinstance(target, dict):
            met = (value for key, value in target.items() if key in self._conditions)
            results = (self._target(folder, value, star, is_private) for value in met)
            return next((result for result in results if result is not None), None)
        if isinstance(target, list):
            return self._first_valid(folder, target, star, is_private)
        if target is None:
            return ""
        text = str(target) if star is None else str(target).replace("*", star)
        if is_private and isinstance(target, str) and not _PATH.match(text):
            return self._aliased(text)
        segments = re.split(r"[/\\]", unquote(text).lower())[1:]
        if not text.startswith("./") or _FORBIDDEN_SEGMENTS.intersection(segments):
            message = f"Invalid package target {json.dumps(text)} in {folder / 'package.json'}"
            raise ResolutionError("ERR_INVALID_PACKAGE_TARGET", message)
        return folder / unquote(text)

    def _first_valid(
        self, folder: Path, targets: list[object], star: str | None, is_private: bool
    ) -> Path | str | None:
        for count, target in enumerate(targets, 1):
            try:
                if found := self._target(folder, target, star, is_private):
                    return found
            except ResolutionError as error:
                if error.code != "ERR_INVALID_PACKAGE_TARGET" or count == len(targets):
                    raise
        return None if targets else ""

    def _aliased(self, specifier: str) -> Path | str:
        """A name in `imports` may stand for another package, or else for a built-in module."""
        try:
            return self._in_package(specifier)
        except ResolutionError as error:
            if not error.code.endswith("MODULE_NOT_FOUND"):
                raise
        return f"node:{specifier.removeprefix('node:')}"
