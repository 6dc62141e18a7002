"""A small log, and a file of functions that is its reward."""

# Paid 2 × min(speed, 3) − torque². Episode 0 gets 2 × (1 + 3) − (1 + 4) = 3, and episode 1 gets 2 × 2 − 9 = −5.
LOG = """episode,speed,torque,rew_pace,rew_effort,reward
0,1,1,2,-1,1
0,4,2,6,-4,2
1,2,3,4,-9,-5
"""
BARE_LOG = "episode,speed,torque\n0,1,1\n0,4,2\n1,2,3\n"
CODE = '''import numpy as np

WEIGHTS = {"pace": 2, "effort": -1}


def pace(speed, limit=3.0):
    """Speed, up to a limit."""
    return np.minimum(speed, limit)


def effort(torque):
    return torque**2
'''
# On line 12, and only in episode 1.
RAISES = CODE.replace("return torque**2", "return torque**2 / (len(torque) - 1) * (1 // (len(torque) - 1))")
CALLING_SPEC = '[params]\ntop = 1.5\n[terms.slow]\nweight = 10\nformula = "pace(limit=top)"\n'  # 25 and 15
