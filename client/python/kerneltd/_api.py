"""The API's messages and methods, from descriptors that are compiled with the package."""

import functools
from collections.abc import Iterable
from importlib.resources import files
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, json_format, message_factory

from ._errors import InvalidArgument

Message = Any

# On the wire, a packed list of doubles or booleans is a string of bytes laid out like an array, and
# one of actions is a string of varints. Declaring them as bytes in these messages lets NumPy read
# and write them with no object per number.
_ARRAY_MESSAGES = {
    *("PriceRequest", "PriceResponse", "EvaluateRequest", "EvaluateResponse"),
    *("SimulateRequest", "SimulateResponse", "SimulatedPath"),
}
# Lists of messages that are declared as lists of bytes, which _wire.py writes and reads in bulk.
_BULK_LISTS = {
    "PriceChainRequest": "rows",
    "PriceChainResponse": "rows",
    "ExerciseRegionsResponse": "regions",
}


class Method(NamedTuple):
    path: str
    # The name of the channel's method that makes such a call, as in "unary_stream".
    shape: str
    request: type[Message]
    response: type[Message]


def _declare_bulk_lists(proto_files: Any) -> None:
    """The message of a chain's row, as it is sent, stays available as ChainRow."""
    file = next(file for file in proto_files if file.name.endswith("queries.proto"))
    messages = {message.name: message for message in file.message_type}
    for name, list_name in _BULK_LISTS.items():
        rows = next(field for field in messages[name].field if field.name == list_name)
        rows.type = rows.TYPE_BYTES
        rows.ClearField("type_name")
    row = file.message_type.add()
    row.CopyFrom(messages["PriceChainRequest"].nested_type[0])
    row.name = "ChainRow"


def _load_files() -> Any:
    descriptors = (files("kerneltd") / "api.binpb").read_bytes()
    proto_files = descriptor_pb2.FileDescriptorSet.FromString(descriptors).file
    for message in (message for file in proto_files for message in file.message_type):
        for field in message.field if message.name in _ARRAY_MESSAGES else ():
            packs_as_array = field.type in (field.TYPE_DOUBLE, field.TYPE_BOOL, field.TYPE_SINT32)
            if field.label == field.LABEL_REPEATED and packs_as_array:
                field.label = field.LABEL_OPTIONAL
                field.type = field.TYPE_BYTES
    _declare_bulk_lists(proto_files)
    return proto_files


_FILES = _load_files()
_CLASSES = message_factory.GetMessages(list(_FILES))
_ENUMS = {enum.name: [value.name for value in enum.value] for f in _FILES for enum in f.enum_type}

METHODS = {
    method.name: Method(
        f"/{file.package}.{service.name}/{method.name}",
        ("stream" if method.client_streaming else "unary")
        + ("_stream" if method.server_streaming else "_unary"),
        _CLASSES[method.input_type[1:]],
        _CLASSES[method.output_type[1:]],
    )
    for file in _FILES
    for service in file.service
    for method in service.method
}


def new(name: str, /, **fields: Any) -> Message:
    """Makes a message. A dict stands for a message inside it, and None for a field left out."""
    try:
        return _CLASSES["kerneltd.v1." + name](**fields)
    except (TypeError, ValueError) as error:
        raise InvalidArgument(f"{name}: {error}") from None


def optional(message: Message, field: str) -> Any:
    """Returns None for a field that is not set."""
    return getattr(message, field) if message.HasField(field) else None


def to_dict(message: Message) -> dict[str, Any]:
    """Returns the JSON form of a message, with the field names of the proto files."""
    return dict(json_format.MessageToDict(message, preserving_proto_field_name=True))


@functools.cache
def short_names(enum: str) -> dict[str, str]:
    """Maps "online_td" to "METHOD_ONLINE_TD", and so on."""
    unspecified, *names = _ENUMS[enum]
    prefix = unspecified.removesuffix("UNSPECIFIED")
    return {name.removeprefix(prefix).lower(): name for name in names}


def enum_value(enum: str, name: str) -> str:
    choices = short_names(enum)
    try:
        return choices[name.strip().lower()]
    except (KeyError, AttributeError):
        raise InvalidArgument(f"{enum.lower()}: {name!r} is not one of {list(choices)}") from None


# The field of a reply that holds each Greek.
GREEK_FIELDS = {value: name for name, value in short_names("Greek").items()}
GREEK_FIELDS["GREEK_THETA"] = "theta_per_year"
_USUAL_GREEKS = ("delta", "gamma", "theta", "vega", "rho")


def greek_values(greeks: str | Iterable[str]) -> list[str]:
    if isinstance(greeks, str):
        greeks = _USUAL_GREEKS if greeks == "all" else greeks.split(",")
    return [enum_value("Greek", name) for name in greeks]
