"""Logs with what makes a large one hard to read in blocks, drawn from a seed."""

import json
import random

import pandas as pd

LABELS = [
    ["none", "ppo"],
    ["no", "yes", "maybe"],
    ["007", "7", "a7"],
    ["Y", "N", "T"],
    ["1.5", "best"],
    ["[64, 64]", "wide"],
    ["café", 'a "b",\nc'],
]
FLAGS = [(False, True), (0, 1), ("N", "Y"), ("F", "T"), ("no", "yes")]


def steps_of(rng):
    """Rows as dicts, and reader settings. Each step pays reward_a + reward_b, and reward_a is whole at first."""
    envs = rng.choice([1, 1, 3])
    resets = envs > 1 and rng.random() < 0.6
    ids = rng.choice(["unique", "padded", "by env", "by policy", "by seed", "appended", "absent"])
    labels, flags = rng.choice(LABELS), rng.choice(FLAGS)
    extras = [name for name in EXTRAS if rng.random() < 0.3]
    has_step = rng.random() < 0.75
    rows, started = [], 0
    for block, label in enumerate(labels):
        streams = []
        for env in range(envs):
            stream = []
            for number in range(rng.randint(2, 3)):
                episode = {
                    "padded": f"{started:03}",
                    "by env": block * 3 + number,
                    **dict.fromkeys(["by policy", "by seed", "appended"], number * envs + env),
                }.get(ids, started)
                started += 1
                length = rng.randint(3, 7)
                for step in range(length + resets):
                    is_reset = step == length
                    a = 0 if is_reset else rng.randint(1, 9) + (rng.choice([0.125, 0.5]) if block else 0)
                    b = 0 if is_reset else -rng.randint(10, 19)
                    row = {"episode": episode} if ids != "absent" else {}
                    row |= {"step": step} if has_step else {}
                    row |= {"env_id": env} if envs > 1 else {}
                    row |= {"policy" if ids == "by policy" else "variety": label}
                    row |= {"seed": str(2**63 + block - 1)} if ids == "by seed" else {}
                    row |= {"reward_a": a, "reward_b": b, "reward": a + b, "done": flags[step == length - 1]}
                    stream.append(row | {name: EXTRAS[name](rng, block) for name in extras})
            streams.append(stream)
        rows += [stream[at] for at in range(max(map(len, streams))) for stream in streams if at < len(stream)]
    return rows, rng.choice([{}] * 5 + [{"autoreset": "next-step"}, {"autoreset": "same-step"}, {"unit.reward": 2}])


EXTRAS = {
    "torques": lambda rng, block: [rng.randint(0, 3), rng.random() if block else 1],
    "spoiled_list": lambda rng, block: "[1, 2]" if not block else rng.choice(["[[1], [2]]", "[3, 4]"]),
    "late": lambda rng, block: rng.random() if block else None,
    "late_text": lambda rng, block: "word" if block else rng.choice([None, "nan"]),
    "flag_then_number": lambda rng, block: rng.choice(["2", "0"] if block else ["true", "false"]),
    "failed": lambda rng, block: rng.choice(["#DIV/0!", "3", "4", "5"]),
    "printed": lambda rng, block: f"tensor({rng.randint(0, 9)}., device='cuda:0')" if block else "1",
    "info": lambda rng, block: f"{{'speed': {rng.random()}}}" if block else None,
    "noise": lambda rng, block: rng.random(),
}


def written(seed, folder):
    """A log's path, and the settings to read it with."""
    rng = random.Random(seed)
    rows, settings = steps_of(rng)
    frame = pd.DataFrame(rows, dtype=object)
    kind = ["csv", "semicolons", "jsonl", "parquet", "parts"][seed % 5]
    path = folder / f"log-{seed}.{kind}"
    if kind == "csv":
        path.write_bytes(frame.to_csv(index=False).encode(rng.choice(["utf-8", "utf-8-sig", "cp1252"])))
    elif kind == "semicolons":
        with_commas = frame.map(lambda cell: str(cell).replace(".", ",") if isinstance(cell, float) else cell)
        total = "Total" + ";" * (frame.shape[1] - 1) + "\r\n\r\n"
        path.write_bytes(("My log\r\n" + with_commas.to_csv(index=False, sep=";") + total).encode())
    elif kind == "jsonl":
        filled = ({key: value for key, value in row.items() if value is not None} for row in rows)
        path.write_text("".join(json.dumps(row) + "\n" for row in filled))
    else:
        frame = pd.DataFrame(rows)
        frame["done"] = frame["done"] != frame["done"][0]
        if kind == "parquet":
            frame.to_parquet(path, row_group_size=rng.choice([7, 25, 60]))
        else:
            path.mkdir()
            for start in range(0, len(frame), 19):
                frame[start : start + 19].to_parquet(path / f"part-{start}.parquet")
    return path, settings
