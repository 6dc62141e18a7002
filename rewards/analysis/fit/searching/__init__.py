"""The search for thresholds, params and weights that are not live, where the live knobs fall short."""
