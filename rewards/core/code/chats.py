"""Whether a function reads its completions as chat messages, and the way from texts to those and back."""

import re
from typing import Any

from rewards.core.code.function import Function

_READS_MESSAGE = re.compile(r"""\[-?\d+\]\s*(\[|\.get\()\s*["'](content|role)["']""")
_NAMES_CONTENT = re.compile(r"""(\[|\.get\()\s*["'](content|role)["']""")
_TAKES_EITHER = re.compile(r"isinstance\([^)]*\b(str|list)\b")
_ROLE = re.compile(r"^(system|user|assistant|tool)(?:: |\n|\Z)", re.MULTILINE)


def reads_chats(function: Function, *, recorded_as_chats: bool) -> bool:
    """What its source suggests. That comes first, as a function that catches its errors would pay 0 for a text."""
    source = "\n".join(function.helper_sources)
    completions = function.arguments.get("completions")
    annotation = completions.annotation.lower() if completions else ""
    if recorded_as_chats:
        return "dict" in annotation or bool(_NAMES_CONTENT.search(source))
    if _TAKES_EITHER.search(source):
        return False
    return "dict" in annotation or bool(_READS_MESSAGE.search(source))


def as_chat(text: str, role: str) -> list[dict[str, str]]:
    r"""A prompt or a completion as messages. One whose lines start with roles, as logs write a chat, is split there.

    >>> as_chat("4", "assistant")
    [{'role': 'assistant', 'content': '4'}]
    >>> as_chat("system\nBe brief.\nuser\n2 + 2?\nassistant\n", "user")
    [{'role': 'system', 'content': 'Be brief.'}, {'role': 'user', 'content': '2 + 2?'}]
    """
    before, *parts = _ROLE.split(text)
    if before or len(parts) < 4:  # one message is never written with its role
        return [{"role": role, "content": text}]
    messages = [
        {"role": speaker, "content": content.removesuffix("\n")}
        for speaker, content in zip(parts[::2], parts[1::2], strict=True)
    ]
    return messages if messages[-1]["content"] else messages[:-1]  # a prompt may end by inviting the answer


def chat_text(value: Any) -> str:
    """A prompt or a completion as text. A chat of several messages gets a line for each, after its role.

    >>> chat_text([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "2 + 2?"}]).splitlines()
    ['system: Be brief.', 'user: 2 + 2?']
    """
    if value is None:
        return ""
    if not isinstance(value, list) or not all(isinstance(message, dict) for message in value):
        return str(value)
    if len(value) == 1:
        return _content(value[0])
    return "\n".join(f"{message.get('role')}: {_content(message)}" for message in value)


def _content(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):  # a multimodal message's parts
        return "".join(str(part.get("text") or "") if isinstance(part, dict) else str(part) for part in content)
    return str(content)
