"""The built-in domains. Each is a folder here, and one entry in `DOMAINS` that names its parts.

The entries stand here and not in the folders, since importing a folder may import Gymnasium.

A domain's environment reports signals and pays them through `OnlineReward`. Its entry may name a `Simulator`, whose
settings give the flags of `rewards simulate` and the pages' forms; a `Task`, to train and hunt in; and a
`ReplayScene`, which as a `TimelineScene` needs no browser code. To add a term, put it in the preset and any new
signal in `info`, and run `make samples docs`.

Importing `trading` imports Gymnasium, to register the environment. So the two parts that load for any log or form,
`trading_reader.py` and `trading_simulator.py`, stand beside that folder.
"""

from pathlib import Path

from rewards.core.domains import Domain, FairnessCheck

_HERE = Path(__file__).parent

DOMAINS = (
    Domain(
        name="trading",
        title="Options trading",
        about="Simulated days of same-day options, traded by seven scripted policies.",
        folder=_HERE / "trading",
        readers=(
            "rewards.domains.trading_reader:TRADE_LIST",
            "rewards.domains.trading_reader:FREQTRADE",
            "rewards.domains.trading_reader:FREQTRADE_FOLDER",
            "rewards.domains.trading_reader:FREQTRADE_META",
        ),
        scene="rewards.domains.trading.scene:SCENE",
        simulator="rewards.domains.trading_simulator:SIMULATOR",
        task="rewards.domains.trading.task:TradingTask",
    ),
    Domain(
        name="grid",
        title="Grid world",
        about="Four agents explore, ally and fight in a dungeon. Some of them farm the reward.",
        folder=_HERE / "grid",
        readers=("rewards.domains.grid.rlrlgym.matching:RLRLGYM_REPLAYS",),
        scene="rewards.domains.grid.scene:SCENE",
        simulator="rewards.domains.grid.simulator:SIMULATOR",
        task="rewards.domains.grid.task:GridTask",
        agent_kinds=("profile",),
        agent_alliances=("faction",),
    ),
    Domain(
        name="text",
        title="Text rewrites",
        about="Model-written rewrites for 40 prompts, in groups, measured with real models.",
        folder=_HERE / "text",
        readers=("rewards.domains.text.reader:MEASURED_TEXTS", "rewards.domains.text.reader:UNMEASURED_TEXTS"),
        scores_texts=True,
        measurer="rewards.domains.text.measure:default_measurer",
        fairness=FairnessCheck(flag="is_esl", flagged="ESL", signal="p_ai", signal_title="Detector score"),
    ),
    Domain(
        name="robot",
        title="Legged robot",
        about="MuJoCo's Ant learns to follow a velocity command, recorded at five checkpoints.",
        folder=_HERE / "robot",
    ),
    Domain(
        name="car",
        title="Mountain car",
        about="Behaviours that Hunt found under a bonus for speed, before and after Mend.",
        folder=_HERE / "car",
    ),
)
