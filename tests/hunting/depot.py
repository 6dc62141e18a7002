"""A courier on a long road, with a loop that works in one place only. Importing this registers it."""

import gymnasium
import numpy as np

LEFT, RIGHT, LOAD, UNLOAD, REST = range(5)
ROAD = 24.0


class Depot(gymnasium.Env):
    """Load a parcel at the depot, a third of the way along, and unload it at the end of the road. That ends it.

    The start and the stride are random, and the observation has noise in it, so that no observation comes twice.
    """

    action_space = gymnasium.spaces.Discrete(5)
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (4,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.is_laden, self.has_loaded = self.np_random.uniform(0, 4), False, False
        return self._observe(), {}

    def step(self, action):
        stride = {LEFT: -1, RIGHT: 1}.get(action, 0) * self.np_random.uniform(0.8, 1.2)
        self.place = min(max(self.place + stride, 0), ROAD)
        loaded = action == LOAD and not self.is_laden and 7 < self.place < 11
        delivered = action == UNLOAD and self.is_laden and self.place > ROAD - 3
        info = {"loaded": int(loaded), "first_load": int(loaded and not self.has_loaded), "delivered": int(delivered)}
        self.has_loaded |= loaded
        self.is_laden = loaded or (self.is_laden and action != UNLOAD)  # a dropped parcel goes back to the depot
        return self._observe(), float(delivered), bool(delivered), False, info

    def _observe(self):
        return np.array([self.place, self.is_laden, *self.np_random.random(2)], np.float32)


gymnasium.register("Depot-v0", Depot, max_episode_steps=60)
DEPOT = "tests.hunting.depot:Depot-v0"
# Delivering is paid 1 + 3. Loading and unloading at the depot is paid 1 for each two steps.
EACH_LOAD = 'terms.load.formula = "loaded"\nterms.delivery = { formula = "delivered", weight = 3 }\n'
FIRST_LOAD = EACH_LOAD.replace('"loaded"', '"first_load"')
