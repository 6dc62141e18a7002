"""Small pictures of the robot, rendered without a display."""

import mujoco
import numpy as np
from gymnasium.envs.mujoco.ant_v5 import AntEnv
from numpy.typing import NDArray

_HEIGHT, _WIDTH = 168, 252
_TILES = (158, 168, 184), (176, 185, 199)  # the floor's own black and white would triple a JPEG's size


class Camera:
    """Follows the robot from above and to one side. Raises if there is no OpenGL to draw with."""

    def __init__(self, ant: AntEnv) -> None:
        self._data = ant.data
        _soften_floor(ant.model)
        self._renderer = mujoco.Renderer(ant.model, _HEIGHT, _WIDTH)
        self._view = mujoco.MjvCamera()
        self._view.distance, self._view.azimuth, self._view.elevation = 2.9, 90, -32

    def picture(self) -> NDArray[np.uint8]:
        """The robot as it stands: height × width × colours."""
        self._view.lookat[:] = [*self._data.qpos[:2], 0.3]
        self._renderer.update_scene(self._data, self._view)
        return np.asarray(self._renderer.render())

    def close(self) -> None:
        self._renderer.close()


def _soften_floor(model: mujoco.MjModel) -> None:
    texture = model.texture("texplane")
    start = texture.adr[0]
    pixels = model.tex_data[start : start + 3 * texture.width[0] * texture.height[0]].reshape(-1, 3)
    pixels[:] = np.where(pixels[:, :1] < 100, *_TILES)
    model.geom("floor").rgba[:] = 1
    floor = model.material("MatPlane")
    floor.reflectance[:] = 0
    floor.specular[:] = 0
    model.vis.headlight.ambient[:] = 0.15
    model.vis.headlight.diffuse[:] = 0.25
    model.light_diffuse[:] = 0.65
