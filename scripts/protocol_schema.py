"""Prints the JSON schema of what the extension and the feeder send each other."""

import json

import msgspec

from pi_dogged.domain.outputs.effects import AnyEffect
from pi_dogged.feeder import wire

ROOTS = {"Hello": wire.Hello, "Line": wire.Line, "Body": wire.Body, "Effect": AnyEffect}

roots, definitions = msgspec.json.schema_components(ROOTS.values(), schema_hook=lambda _: {"tsType": "unknown"})
for name, schema in zip(ROOTS, roots, strict=True):
    definitions.setdefault(name, schema)
for schema in definitions.values():
    schema.pop("description", None)  # Or every edit of a docstring would make the types stale.
    if schema.get("type") == "object":
        schema["additionalProperties"] = False  # So that tsc refuses a misspelt field.
properties = {name: {"$ref": f"#/$defs/{name}"} for name in ROOTS}
print(json.dumps({"title": "Protocol", "properties": properties, "additionalProperties": False, "$defs": definitions}))
