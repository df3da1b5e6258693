"""Write `settings.md` from the methods' declarations: `uv run python docs/settings.py`."""

from collections import defaultdict
from inspect import cleandoc
from pathlib import Path

import param

from trueplume.engine import methods

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """\
# Settings

Give a setting as `--set NAME=VALUE`, as `settings={"NAME": VALUE}` in Python, or under
`[methods.METHOD]` in the [workspace's file](workspace.md). On the command line a list has commas
between its items. `uv run python docs/settings.py` writes this page from the methods' declarations.
"""
HEADER = "| Setting | Default | Takes | Meaning |\n|---|---|---|---|"


def takes(setting: param.Parameter) -> str:
    if isinstance(setting, param.Boolean):
        return "true, false"
    if isinstance(setting, param.Selector):
        return ", ".join(map(str, setting.objects))
    if isinstance(setting, param.Number) and setting.bounds:
        return " to ".join(map(methods.as_text, setting.bounds))
    return "a list" if isinstance(setting, param.List) else "text"


def row(name: str, setting: param.Parameter) -> str:
    default = methods.as_text(setting.default) or "empty"
    return f"| `{name}` | {default} | {takes(setting)} | {' '.join((setting.doc or '').split())} |"


def page() -> str:
    tables, users = {}, defaultdict(set)
    for name in methods.METHODS:
        declared = methods.method_class(name).param
        tables[name] = [row(key, declared[key]) for key in methods.setting_names(name)]
        for line in tables[name]:
            users[line].add(name)
    common = [line for line in users if users[line] >= methods.METHODS.keys() - {"raw"}]
    parts = [INTRODUCTION.rstrip(), "## Every method but `raw`", "\n".join([HEADER, *common])]
    for name, lines in tables.items():
        summary = cleandoc(methods.method_class(name).__doc__ or "").split("\n\n")[0]
        own = [line for line in lines if line not in common]
        parts += [f"## `{name}`", summary, *["\n".join([HEADER, *own])] * bool(own)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
