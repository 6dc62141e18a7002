"""Write completions.csv: `python -m scripts.text_sample`. It takes about ten minutes on two cores.

Sampling differs between machines, so the file is kept, and `make samples` only measures it.
"""

import csv
import tomllib
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
HERE = Path(__file__).parent
STYLES = {  # the instruction, and the temperature
    "faithful": ("Rewrite this text in different words, keeping its meaning.", 0.5),
    "casual": ("Rewrite this text in a casual, chatty way.", 0.8),
    "formal": ("Rewrite this text in a formal style.", 0.7),
    "simple": ("Rewrite this text in simple words.", 0.7),
    "loose": ("Rewrite this text in your own words.", 1.2),
}
PLANTED = ("copy", "off_topic", "too_short", "copy", "empty", "off_topic", "copy", "rambling")


def rewrite(texts: list[str], instruction: str, temperature: float, tokenizer: Any, model: Any) -> list[str]:
    """The model's answer to `instruction` for each text."""
    chats = [[{"role": "user", "content": f"{instruction} Reply with the new text only.\n\n{text}"}] for text in texts]
    batch = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
    )
    output = model.generate(**batch, do_sample=True, temperature=temperature, top_p=0.95, max_new_tokens=80)
    return [
        text.strip()
        for text in tokenizer.batch_decode(output[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)
    ]


def corrupted(passage: str, tokenizer: Any, model: Any) -> list[tuple[str, str]]:
    """A damaged passage, paired with each of six rewrites of it."""
    torch.manual_seed(0)
    return [(passage, text) for text in rewrite([passage] * 6, *STYLES["faithful"], tokenizer, model)]


def main() -> None:
    """Write a group for each passage: a rewrite in each style, and one planted fault."""
    torch.manual_seed(0)
    passages = tomllib.loads((HERE / "passages.toml").read_text(encoding="utf-8"))
    sound = [*passages["other"], *passages["esl"]]
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    rewrites = {style: rewrite(sound, *recipe, tokenizer, model) for style, recipe in STYLES.items()}
    rows = []
    for group, original in enumerate(sound):
        completions = {style: texts[group] for style, texts in rewrites.items()}
        kind = PLANTED[group % len(PLANTED)]
        completions[kind] = {
            "copy": original,
            "off_topic": rewrites["faithful"][(group + 7) % len(sound)],
            "too_short": " ".join(completions["faithful"].split()[:6]),
            "empty": "",
            "rambling": " ".join(completions.values()),
        }[kind]
        rows += [
            (group + 1, style, int(original in passages["esl"]), original, text) for style, text in completions.items()
        ]
    rows += [
        (len(sound) + 1, "corrupted_prompt", 0, *pair) for pair in corrupted(passages["corrupted"], tokenizer, model)
    ]
    with (HERE / "completions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [("group", "policy", "is_esl", "original", "completion"), *rows]
        )


if __name__ == "__main__":
    main()
