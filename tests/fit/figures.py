"""Print the figures in docs/fit.md: python -m tests.fit.figures

Set OPENBLAS_NUM_THREADS=1. Times are CPU seconds for `rewards.fit` with its five folds, on a run that is open. The
made-up runs have 200 episodes, ranked by 10 hidden weights on correlated features of unlike sizes. Their noisy outcome
is the hidden return plus 0.1 standard deviations. Verdicts on pairs start from weights up to 5 times off.
"""

import re
import time
from itertools import product

import numpy as np
from scipy.stats import rankdata

import rewards
from rewards.analysis.fit.pairs import next_pair
from rewards.analysis.ranking import alignment
from rewards.analysis.sensitivity import order_ranges
from tests.fit import planted
from tests.fit.made import hidden_weights

SEEDS = range(20)
HONEST_ABOVE_FARMERS = [("explorer,fighter,hoarder,squad", "equip_farmer,faction_farmer,gift_farmer")]


def judged(seed, count=25):
    """The alignment over all 200 episodes after `count` verdicts: on the pairs offered, and on random ones."""
    run, spec, _ = hidden_weights(seed, far=0.7)
    scores, goal, offered = rewards.score(run, spec), run.numbers("goal"), []

    def verdicts(pairs):
        return [sorted(pair, key=lambda it: -goal[it]) for pair in pairs]

    for _ in range(count):
        offered.append(next_pair(scores, verdicts(offered), offered))
    at_random = np.random.default_rng(seed).permutation(200)[: 2 * count].reshape(-1, 2).tolist()
    fitted = (rewards.fit(run, spec, prefer=verdicts(pairs)).spec for pairs in (offered, at_random))
    return [alignment(rewards.score(run, reward).returns, goal) for reward in fitted]


def cpu_seconds(work, *arguments, **options):
    """The median of five, and the last result."""
    times = []
    for _ in range(5):
        start, result = time.process_time(), work(*arguments, **options)
        times.append(time.process_time() - start)
    return np.median(times), result


def searches():
    """Planted faults that weights alone can't mend, each on five seeds, and then judged on new episodes."""
    for made in (planted.wrong_threshold, planted.wrong_width, planted.under_a_clip, planted.under_tanh):
        rows = []
        for seed in range(5):
            (run, spec), (fresh, _) = made(seed), made(seed + 100)
            alone = rewards.fit(run, spec, outcome="goal", lock=spec.model.params) if spec.model.params else None
            start, found = time.process_time(), rewards.fit(run, spec, outcome="goal")
            seconds = time.process_time() - start
            on_fresh = alignment(rewards.score(fresh, found.spec).returns, fresh.numbers("goal")[:: planted.STEPS])
            by_weights = alone.alignment.after if alone else np.nan
            rows.append([found.alignment.before, by_weights, found.alignment.held_out, on_fresh, seconds])
            print("   ", found.changes)
        print(f"{made.__name__}: before, weights alone, held out, new episodes, seconds:", np.mean(rows, 0).round(3))
    moved = sum("fast" in rewards.fit(*planted.only_noise(seed), outcome="goal").changes for seed in SEEDS)
    print(f"an outcome of noise moves the threshold on {moved} of {len(SEEDS)} seeds")
    start, found = time.process_time(), rewards.fit(*planted.wrong_threshold(0, 50_000), outcome="goal")
    print(f"1,000,000 steps: {time.process_time() - start:.1f} s, {found.changes}")
    for name in ("grid", "trading"):
        run = rewards.load(name)
        clipped = rewards.Spec.parse('total = "clip(sum, -1, 1)"\n' + re.sub("(?m)^total = .*", "", run.spec.to_toml()))
        start, found = time.process_time(), rewards.fit(run, clipped)
        print(
            f"{name} under a clip: {time.process_time() - start:.1f} s, {len(found.changes)} knobs, {found.alignment}"
        )


def recoveries(seeds=range(100, 105)):
    """How often one wrong threshold or param is the only change, and comes within 2% of its true value."""
    for total in planted.TOTALS:
        recovered, seconds = [], []
        for seed, name in product(seeds, planted.FAULTS):
            if name != "cap" or "cap" in total:
                run, spec, true = planted.one_wrong_knob(seed, total, name)
                start, found = time.process_time(), rewards.fit(run, spec, outcome="goal")
                seconds.append(time.process_time() - start)
                recovered.append(list(found.changes) == [name] and abs(found.knobs[name] / true - 1) < 0.02)
                if not recovered[-1]:
                    print(f"    {seed}, {name} = {true:.4f}: {found.changes}, {found.alignment.after:.3f}")
        print(f"{total}: {sum(recovered)} of {len(recovered)} recovered, in at most {max(seconds):.1f} s")


def main():
    for name, made in {
        "from weights of 1": {},
        "a rank, from 1,000 times off": {"far": 3, "tell": rankdata},
        "with noise of 0.1": {"noise": 0.1},
    }.items():
        fits = [rewards.fit(*hidden_weights(seed, **made)[:2], outcome="goal").alignment for seed in SEEDS]
        before, held_out = np.array([(it.before, it.held_out) for it in fits]).T
        print(f"{name}: before {before.mean():.2f}, held out {held_out.mean():.3f}, at worst {held_out.min():.3f}")
    print("25 verdicts, offered and random:", np.mean([judged(seed) for seed in SEEDS], axis=0).round(2))
    for name, asked in [("grid", {}), ("grid", {"prefer": HONEST_ABOVE_FARMERS}), ("trading", {})]:
        seconds, found = cpu_seconds(rewards.fit, rewards.load(name), **asked)
        print(f"{name} {asked}: {seconds:.2f} s, {len(found.changes)} knobs, {found.alignment}")
    print(f"grid's ranges: {cpu_seconds(order_ranges, rewards.score(rewards.load('grid')))[0] * 1000:.0f} ms")
    searches()
    recoveries()


if __name__ == "__main__":
    main()
