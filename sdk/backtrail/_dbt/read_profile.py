"""A script for dbt's own Python, which has the YAML and Jinja that the SDK lacks.

It prints the fields of a target as they were typed. dbt could report them too, but only after its
adapters have respelled some, and `dbt-ol` names datasets by what was typed.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import jinja2
import yaml


def read(question: dict[str, Any]) -> dict[str, str]:
    variables = yaml.safe_load(question["vars"] or "{}") or {}
    jinja = jinja2.Environment(undefined=jinja2.StrictUndefined)
    jinja.globals["env_var"] = lambda var, default=None: _look_up(os.environ, var, default)
    jinja.globals["var"] = lambda name, default=None: _look_up(variables, name, default)
    for name in ("as_text", "as_number", "as_bool", "as_native"):
        jinja.filters[name] = lambda value: value

    def render(value: object) -> str:
        return str(jinja.from_string(str(value)).render())

    def load(path: str) -> Any:
        return yaml.safe_load(Path(path).read_bytes())

    name = question["profile"] or render(load(question["project"])["profile"])
    profile = load(question["profiles"])[name]
    target = profile["outputs"][question["target"] or render(profile.get("target", "default"))]
    return {key: render(target[key]) for key in question["fields"] if key in target}


def _look_up(values: Any, name: str, default: object) -> object:
    return values[name] if default is None else values.get(name, default)


if __name__ == "__main__":
    try:
        print(json.dumps(read(json.load(sys.stdin))))
    except (KeyError, OSError) as error:
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}))
    except Exception as error:  # A parser's message quotes the file, passwords and all.
        print(json.dumps({"error": type(error).__name__}))
