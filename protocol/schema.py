"""The JSON schema and the reference page, both made from the message types.

`python -m paretune.protocol.schema docs/protocol.md` brings the page up to date.
"""

import inspect
import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from paretune.protocol.methods import METHODS, PROTOCOL_VERSION
from paretune.protocol.sessions import Event
from paretune.protocol.wire import ErrorCode

Schema = dict[str, Any]

MARKER = "<!-- The rest is written by: python -m paretune.protocol.schema docs/protocol.md -->"
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤"}


def json_schema() -> Schema:
    """Each method's parameters and result, and the event, as references into `$defs`."""
    kinds = [kind for request in METHODS.values() for kind in (request, request.result_type())]
    (event, *references), definitions = msgspec.json.schema_components([Event, *kinds])
    methods = zip(METHODS, references[::2], references[1::2], strict=True)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Paretune protocol",
        "protocol": PROTOCOL_VERSION,
        "methods": {name: {"params": params, "result": result} for name, params, result in methods},
        "notifications": {"event": {"params": event}},
        "errors": {code.name.lower(): code.value for code in ErrorCode},
        "$defs": definitions,
    }


def reference() -> str:
    """Every method and type, in Markdown."""
    schema = json_schema()
    types = dict(schema["$defs"])
    blocks = ["## Methods"]
    for name, method in schema["methods"].items():
        request = _name(method["params"])
        signature = f"Returns {_type(method['result'])}. In Python: `{request}`."
        blocks += [f"### `{name}`", *_describe(types.pop(request), "Parameter"), signature]
    blocks.append("## Types")
    for name, definition in sorted(types.items()):
        blocks += [f"### {name}", *_describe(definition, "Field")]
    return "\n\n".join(blocks) + "\n"


def with_reference(page: str) -> str:
    """The page with a current reference after its marker."""
    return f"{page.partition(MARKER)[0]}{MARKER}\n\n{reference()}"


def _describe(definition: Schema, noun: str) -> list[str]:
    blocks = [inspect.cleandoc(definition.get("description", ""))]
    if "enum" in definition:
        blocks.append(f"One of {_type(definition)}.")
    elif fields := definition["properties"]:
        rows = [f"| {noun} | Type | Default | Notes |", "|---|---|---|---|"]
        for name, field in fields.items():
            default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
            default = "required" if name in definition["required"] else default
            rows.append(
                f"| `{name}` | {_type(field)} | {default} | {field.get('description', '')} |"
            )
        blocks.append("\n".join(rows))
    return [block for block in blocks if block]


def _name(reference: Schema) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return f"[{_name(schema)}](#{_name(schema).lower()})"
    if "anyOf" in schema:
        # Sorted, as the order of a union's members varies between versions of msgspec.
        return " or ".join(sorted(map(_type, schema["anyOf"]), key=lambda t: (t == "null", t)))
    if "enum" in schema:
        return ", ".join(f"`{json.dumps(value)}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of ({_type(schema['items'])})"
    if "additionalProperties" in schema:
        return f"map to ({_type(schema['additionalProperties'])})"
    bounds = [f"{sign} {schema[key]}" for key, sign in _BOUNDS.items() if key in schema]
    return " ".join([schema.get("type", "any"), *bounds])


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_reference(path.read_text("utf-8")), "utf-8")
