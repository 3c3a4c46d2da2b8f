"""Reads a request in JSON by the rules of ktd and the server."""

import json
from typing import Any

from google.protobuf import json_format

from .._api import Message
from .._errors import InvalidArgument


def _check(members: Any, descriptor: Any, path: str) -> None:
    """Refuses what json_format lets through: a field under both its names, and true as a number."""
    fields = {name: field for field in descriptor.fields for name in (field.name, field.json_name)}
    seen = set()
    for key, value in members.items() if isinstance(members, dict) else ():
        if (field := fields.get(key)) is None:
            choices = ", ".join(descriptor.fields_by_name)
            raise InvalidArgument(f"{path}{key} is not a field; the choices are {choices}")
        if field.name in seen:
            raise InvalidArgument(f"{path}{key} is given twice")
        seen.add(field.name)
        entries = value if isinstance(value, list) else [value]
        if field.message_type and field.message_type.GetOptions().map_entry:
            field = field.message_type.fields_by_name["value"]
            entries = list(value.values()) if isinstance(value, dict) else []
        if field.message_type:
            for entry in entries:
                _check(entry, field.message_type, f"{path}{key}.")
        elif field.type != field.TYPE_BOOL and bool in map(type, entries):
            raise InvalidArgument(f"{path}{key} cannot be true or false")


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a repeated key, and lets a control's bounds, which are formulas, be bare numbers."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise InvalidArgument(f"the key {key} is given twice")
        members[key] = value
    controls = members.get("controls")
    for control in controls if isinstance(controls, list) else ():
        for end in ("min", "max") if isinstance(control, dict) else ():
            if type(control.get(end)) in (int, float):
                control[end] = repr(control[end])
    return members


def parse_json(text: str, message: Message) -> None:
    try:
        request = json.loads(text, object_pairs_hook=_members)
        _check(request, message.DESCRIPTOR, "")
        json_format.Parse(json.dumps(request), message)
    except json.JSONDecodeError as error:
        raise InvalidArgument(f"line {error.lineno}: this is not JSON: {error.msg}") from None
    except json_format.ParseError as error:
        raise InvalidArgument(str(error)) from None
