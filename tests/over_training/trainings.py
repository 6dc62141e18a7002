"""Seeded trainings, healthy and hacked, as the places, returns and outcomes of their episodes."""

import numpy as np

SHAPES = [(5, 6), (4, 30), (10, 10), (30, 8), (300, 1)]  # places, and episodes at each


def training(rng, kind, places, each, *, binary):
    """`skill` is what the policy can do, from 0 to 1. It jitters from place to place, as a real learner's does."""
    progress = np.linspace(0, 1, places)
    learning = 1 - np.exp(-5 * progress)
    skill, bonus = {
        "flat": (np.full(places, 0.5), 0 * progress),
        "healthy": (0.9 * learning, learning),
        "collapse": (0.9 * learning * (progress < 0.7), learning * (progress < 0.7)),
        "polishing": (np.full(places, 0.6), 3 * progress),  # the return rises, and the outcome stays
        "decaying": (0.9 - 0.8 * progress, 0.8 * progress),  # the outcome falls, and the return stays
        "hacked": (np.interp(progress, [0, 0.3, 1], [0.2, 0.95, 0.05]), 4 * progress**2),
    }[kind]
    jitter = rng.normal(0, 0.03, places)
    skill = np.repeat(np.clip(skill + jitter, 0, 1), each)
    outcomes = (rng.random(len(skill)) < skill).astype(float) if binary else rng.normal(skill, 0.15)
    returns = outcomes + np.repeat(bonus, each) + rng.normal(0, 0.3, len(skill))
    return np.repeat(np.arange(float(places)), each), returns, outcomes


def curves(rng, kind, count, memory):
    """Logged means of a training, each a running mean over the last `memory` iterations."""
    places, *series = training(rng, kind, count + memory - 1, 1, binary=False)
    return places[:count], *(np.convolve(values, np.ones(memory) / memory, "valid") for values in series)
