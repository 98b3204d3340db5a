"""Also a script for dbt's own Python, which has the YAML and Jinja that the bare SDK lacks.

It prints the fields of a target as they were typed. dbt could report them too, but only after its
adapters have respelled some, and `dbt-ol` names datasets by what was typed.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import jinja2.sandbox
import yaml


def read(question: dict[str, Any]) -> dict[str, Any]:
    variables = yaml.safe_load(question["vars"] or "{}") or {}
    jinja = jinja2.sandbox.SandboxedEnvironment(undefined=jinja2.StrictUndefined)
    jinja.globals["env_var"] = lambda var, default=None: _look_up(os.environ, var, default)
    jinja.globals["var"] = lambda name, default=None: _look_up(variables, name, default)
    for name in ("as_text", "as_number", "as_bool", "as_native"):
        jinja.filters[name] = lambda value: value

    def render(value: object) -> Any:
        if isinstance(value, dict):
            return {key: render(item) for key, item in value.items()}
        if isinstance(value, list):
            return [render(item) for item in value]
        return str(jinja.from_string(str(value)).render())

    def load(path: str) -> Any:
        return yaml.safe_load(Path(path).read_bytes())

    name = question["profile"] or render(load(question["project"])["profile"])
    profile = load(question["profiles"])[name]
    chosen = question["target"] or render(profile.get("target", "default"))
    target = {**profile["outputs"][chosen], "name": chosen}
    return {key: render(target[key]) for key in question["fields"] if target.get(key) is not None}


def _look_up(values: Any, name: str, default: object) -> object:
    return values[name] if default is None else values.get(name, default)


def answer(question: dict[str, Any]) -> dict[str, Any]:
    try:
        return read(question)
    except (KeyError, OSError) as error:
        return {"error": f"{type(error).__name__}: {error}"}
    except Exception as error:  # A parser's message quotes the file, passwords and all.
        mark = getattr(error, "problem_mark", None)
        return {
            "error": f"line {mark.line + 1} is not valid YAML" if mark else type(error).__name__
        }


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
