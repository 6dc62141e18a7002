"""The few fields of W&B's protocol buffers that curves need. Declaring them spares importing W&B's whole client."""

from functools import cache
from typing import Any

# By message: each field's name, number and type, with "*" before that of a list.
_MESSAGES = {
    "Item": [
        ("key", 1, "string"),
        ("nested_key", 2, "*string"),
        ("integer", 5, "sint64"),
        ("number", 6, "double"),
        ("json", 8, "string"),
        ("value_json", 16, "string"),
    ],
    "History": [("item", 1, "*Item")],
    "Run": [("display_name", 8, "string")],
    "Record": [("history", 2, "History"), ("run", 17, "Run")],
}


@cache
def record_class() -> Any:
    """The class of a `Record` in wandb_internal.proto. Its other fields are passed over."""
    from google.protobuf import descriptor_pb2, message_factory

    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="wandb_history.proto")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, number, written in fields:
            kind = written.removeprefix("*")
            field = message.field.add(name=field_name, number=number)
            field.label = kinds.LABEL_OPTIONAL if kind == written else kinds.LABEL_REPEATED
            if kind in _MESSAGES:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = kinds.Type.Value(f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([file])["Record"]
