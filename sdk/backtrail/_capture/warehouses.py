"""Finds a project's target in profiles.yml, and connects to it as dbt would."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from backtrail._capture.artifacts import Artifacts
from backtrail._dbt import names, read_profile
from backtrail._errors import BacktrailError, needing_extra
from backtrail._sql.tables import quote
from backtrail._text import plain

Target = Mapping[str, Any]
_LIBPQ = ("host", "port", "user", "sslmode", "sslcert", "sslkey", "sslrootcert", "connect_timeout")
_POSTGRES = (*_LIBPQ, "password", "pass", "dbname", "database", "role", "search_path")
_DUCKDB = ("attach", "extensions", "settings", "config_options")


def find_target(
    artifacts: Artifacts,
    folder: str | None,
    profile: str | None,
    name: str | None,
    variables: str | None,
) -> Target:
    """What is not given is what the build used, so that the manifest and the tables agree."""
    profiles = _profiles(artifacts, folder or os.environ.get("DBT_PROFILES_DIR"))
    target = read_profile.answer(
        {
            "project": artifacts.folder / "dbt_project.yml",
            "profiles": profiles,
            "profile": profile or artifacts.argument("profile") or os.environ.get("DBT_PROFILE"),
            "target": name or artifacts.argument("target") or os.environ.get("DBT_TARGET"),
            "vars": variables or json.dumps(artifacts.argument("vars")),
            "fields": ["name", *names.FIELDS, *_POSTGRES, *_DUCKDB],
        }
    )
    if problem := target.get("error"):
        advice = " A profile, target or variable of that name is missing." * ("KeyError" in problem)
        raise BacktrailError(f"Cannot read {profiles} ({plain(problem)}).{advice}")
    return target


def connect(target: Target, project: Path) -> Any:
    """A connection that commits each statement."""
    kind = str(target.get("type")).lower()
    if kind not in _CONNECT:
        raise BacktrailError(f"Capture works on {' and '.join(_CONNECT)}, not on {plain(kind)}.")
    try:
        with needing_extra():
            return _CONNECT[kind](target, project)
    except BacktrailError:
        raise
    except Exception as error:  # Each driver has errors of its own.
        raise BacktrailError(f"Cannot connect to {kind}: {plain(str(error))}") from None


def _profiles(artifacts: Artifacts, given: str | None) -> Path:
    built_with = artifacts.folder / (artifacts.argument("profiles_dir") or ".")
    usual = [artifacts.folder, built_with, ".", "~/.dbt"]
    folders: list[Any] = [given, artifacts.folder / given] if given else usual
    paths = list(dict.fromkeys(Path(f, "profiles.yml").expanduser().absolute() for f in folders))
    if found := next(filter(Path.is_file, paths), None):
        return found
    raise BacktrailError(f"Found no {' and no '.join(map(str, paths))}. Give --profiles-dir.")


def _duckdb(target: Target, project: Path) -> Any:
    import duckdb  # noqa: PLC0415

    def located(path: str) -> str:
        is_file = ":" not in path[2:] and not path.startswith("md:") and "=" not in path
        return str(project / Path(path).expanduser()) if is_file else path

    if (path := target.get("path", ":memory:")).startswith(":memory:"):
        raise BacktrailError("The target's database was in memory, and ended with dbt.")
    connection = duckdb.connect(located(path), True, target.get("config_options", {}))
    for extension in target.get("extensions", []):
        connection.load_extension(extension["name"] if isinstance(extension, dict) else extension)
    for name, value in {"file_search_path": str(project), **target.get("settings", {})}.items():
        connection.execute(f"SET {quote(name)} = ?", [value])
    for other in target.get("attach", []):
        literal = located(other["path"]).replace("'", "''")
        alias = f" AS {quote(other['alias'])}" if "alias" in other else ""
        kind = f", TYPE {quote(other['type'])}" if "type" in other else ""
        connection.execute(f"ATTACH '{literal}'{alias} (READ_ONLY{kind})")
    return connection


def _postgres(target: Target, project: Path) -> Any:
    import psycopg  # noqa: PLC0415

    options = {"connect_timeout": 10} | {name: target[name] for name in _LIBPQ if name in target}
    for name in options.keys() & {"sslcert", "sslkey", "sslrootcert"}:
        if (file := project / str(options[name])).exists():
            options[name] = str(file)
    connection = psycopg.connect(
        dbname=target.get("dbname") or target.get("database"),
        password=target.get("password") or target.get("pass"),
        application_name="backtrail",
        autocommit=True,
        **options,  # type: ignore[arg-type]
    )
    for name in ("role", "search_path"):
        if name in target:
            connection.execute("SELECT set_config(%s, %s, false)", [name, target[name]])
    return connection


_CONNECT: dict[str, Callable[[Target, Path], Any]] = {"duckdb": _duckdb, "postgres": _postgres}
