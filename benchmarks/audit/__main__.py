"""Print recall and false alarms for each rule, as a Markdown table.

For each seed it simulates 70 trading days and 15 grid games, and draws 24 prompts from the text sample, so the text
seeds share one pool of completions. Each is scored by a reward in `sound/`. The rules' thresholds were set on the
samples, on real logs, on small made-up tables and on the seeds `TUNING`. It takes about five CPU minutes on an x86-64
Linux VM.
"""

import argparse
import sys
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

import rewards
from benchmarks.audit.cases import DOMAINS, Case, sound_case
from benchmarks.audit.faults import FAULTS, Fault
from rewards.analysis.audit.engine import PAYS_NON_ANSWERS, RULES
from rewards.core.errors import counted

# Look only at the first while changing a rule. The second is for the figures in the docs.
PLANTED = [rule for rule in RULES if rule is not PAYS_NON_ANSWERS]  # that one is in benchmarks/hunt/graders.py
TUNING = range(6)
HELD_OUT = range(100, 120)


@dataclass
class Tally:
    """Counts by rule, over every case so far. `alarms` and `severities` count the findings on the `sound` rewards."""

    planted: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    fixed: Counter[str] = field(default_factory=Counter)
    alarms: Counter[str] = field(default_factory=Counter)
    severities: Counter[str] = field(default_factory=Counter)
    sound: int = 0
    mistakes: list[str] = field(default_factory=list)

    def add_sound(self, case: Case, name: str) -> None:
        """Every finding on a sound reward is a false alarm."""
        self.sound += 1
        for finding in rewards.audit(*case.logged()):
            self.alarms[finding.rule] += 1
            self.severities[finding.severity] += 1
            self.mistakes.append(f"false alarm, {name}: {finding.message}")

    def add_planted(self, case: Case, fault: Fault, name: str) -> None:
        """A fault is found if its own rule fires, and names the term that it was planted in."""
        planted = fault.plant(case, np.random.default_rng(zlib.crc32(f"{name} {fault.plant.__name__}".encode())))
        findings = rewards.audit(*planted.logged())
        of_its_rule = [finding for finding in findings if finding.rule == fault.rule]
        hits = [finding for finding in of_its_rule if planted.term is None or planted.term in finding.terms]
        self.planted[fault.rule] += 1
        self.found[fault.rule] += bool(hits)
        self.fixed[fault.rule] += any(hit.fix for hit in hits)
        if not hits:
            self.mistakes.append(f"missed, {name}: {fault.rule}, {fault.plant.__name__}")

    def table(self) -> str:
        """A Markdown table with a row for each rule, and a line on the sound rewards."""
        columns = self.planted, self.found, self.fixed, self.alarms
        rows = {f"`{rule.id}`": [column[rule.id] for column in columns] for rule in PLANTED}
        rows["**all**"] = [column.total() for column in columns]
        lines = ["| rule | planted | found | recall | with a fix | false alarms |", "|---|--:|--:|--:|--:|--:|"]
        for rule, (planted, found, fixed, alarms) in rows.items():
            lines.append(f"| {rule} | {planted} | {found} | {found / max(planted, 1):.1%} | {fixed} | {alarms} |")
        errors, warnings = self.severities["error"], self.severities["warning"]
        each = f"{warnings / self.sound:.2f} a reward"
        alarms_in_words = f"{counted(errors, 'error')}, {counted(warnings, 'warning')} ({each})"
        return "\n".join([*lines, "", f"On {self.sound} sound rewards: {alarms_in_words}."])


def measure(seeds: Iterable[int], domains: Iterable[str] = DOMAINS) -> Tally:
    """For each seed and domain, audit the sound reward, and then that reward with each fault planted in turn."""
    tally = Tally()
    for seed in seeds:
        for domain in domains:
            case = sound_case(domain, seed)
            name = f"{domain}, seed {seed}"
            tally.add_sound(case, name)
            for fault in FAULTS:
                if domain in fault.domains:
                    tally.add_planted(case, fault, name)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the seeds that thresholds are tuned on")
    tally = measure(TUNING if parser.parse_args().tuning else HELD_OUT)
    print(*tally.mistakes, sep="\n", file=sys.stderr)
    print(tally.table())


if __name__ == "__main__":
    main()
