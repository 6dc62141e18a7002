"""Long names that a chart must tell apart."""

from tests.drag.in_node import in_node


def test_the_words_that_a_sweeps_names_share_give_way_to_those_that_differ():
    sweep = [f"Ppo warehouse forklift lr{rate} batch4096 seed{seed} final" for rate, seed in ("10", "11", "30")]
    reordered = ["the same long words in one order", "in one order the same long words"]
    lists = [[*sweep, "Random"], sweep[:1], reordered]
    shown = in_node({"distinctive": "figures/names.js"}, "return data.lists.map(distinctive);", {"lists": lists})
    assert shown == [["…lr1 seed0", "…lr1 seed1", "…lr3 seed0", "Random"], sweep[:1], reordered]


def test_a_sweeps_names_keep_what_differs_and_the_word_before_a_number():
    names = [f"Ppo lr 3e-4 entropy 0.01 gamma 0.99 seed {seed}" for seed in (0, 1)]
    short = in_node({"distinctive": "figures/names.js"}, "return distinctive(data.names)", {"names": [*names, "Idle"]})
    assert short == ["…seed 0", "…seed 1", "Idle"]
