"""Writes `traces.jsonl` with verifiers 0.4.0. The texts are model-written.

`traces.truth.json` has `Trace.reward` for each trace. The tests lay the same lines out as prime-rl does.
"""

import json
from pathlib import Path

import verifiers.v1 as vf
from verifiers.v1.configs.agent import WireAgentConfig
from verifiers.v1.episode import EnvInfo, GroupInfo, TrainRunInfo, WireEpisode
from verifiers.v1.graph import MessageNode
from verifiers.v1.task import WireTaskData
from verifiers.v1.trace import AgentInfo, Error, TraceTask
from verifiers.v1.utils.trace_store import write_episode

HERE = Path(__file__).parent
TASKS = [
    TraceTask[WireTaskData](type="Sum", key=str(idx), data=WireTaskData(idx=idx, prompt=prompt, answer=answer))
    for idx, (prompt, answer) in enumerate([("What is 2 + 2?", "4"), ("What is 3 * 5?", "15")])
]


def trace(task, reply, agent="agent", trainable=True):
    made = vf.Trace[WireTaskData, vf.State, WireAgentConfig](
        task=task,
        agent=AgentInfo[WireAgentConfig](config=WireAgentConfig(), name=agent, trainable=trainable),
        nodes=[
            MessageNode(message=vf.UserMessage(content=task.data.prompt)),
            MessageNode(parent=0, message=vf.AssistantMessage(content=reply), sampled=True),
        ],
        ok=True,
    )
    made.stop("agent_completed")
    if trainable:
        made.record_reward("correct", task.data.answer in reply, 2)
        made.record_reward("brevity", 1 / len(reply.split()), 0.5)
        made.record_metric("characters", len(reply))
    return made


def episode(name, task, traces, step=1, kind="train", group="first", ok=True):
    run = TrainRunInfo(id="run", work={"type": kind, "step": step})
    grouped = GroupInfo(id=group) if group else None
    return WireEpisode(id=name, env=EnvInfo(id="sums"), task=task, traces=traces, run=run, group=grouped, ok=ok)


first, second = TASKS
unscored = trace(first, "Let me")
unscored.rewards = {"correct": None, "brevity": None}
unscored.ok = False
unscored.errors = [Error(type="ProviderError", message="timed out")]
half = trace(second, "15")
half.rewards["brevity"] = None
episodes = [
    episode("a", first, [trace(first, "4")]),
    episode("b", first, [trace(first, "It is 5 then")]),
    episode("c", first, [unscored], ok=False),
    episode("d", first, [], ok=False),
    episode("e", second, [trace(second, "15 surely"), trace(second, "8")], 2, group="second"),
    episode("f", second, [half, trace(second, "Fine.", "judge", trainable=False)], 2, group="second"),
    episode("g", first, [trace(first, "4 again")], 2, "eval", group=None),
]
(HERE / "traces.jsonl").unlink(missing_ok=True)
for each in episodes:
    write_episode(HERE, each)
truth = {each.id: [trace.reward for trace in each.traces] for each in episodes}
(HERE / "traces.truth.json").write_text(json.dumps(truth) + "\n")
