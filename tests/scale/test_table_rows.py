"""Rows as people leave them: summaries, merged cells, long tables, resumed jobs. Each is read small and large."""

import pandas as pd
import pytest

from rewards import RewardError, load, score

# Episode e has 10 steps, each of which pays e + 1 and -0.5.
STEPS = pd.DataFrame([(e, s, e + 1, -0.5) for e in range(4) for s in range(10)])
STEPS.columns = ["episode", "step", "reward_dist", "reward_energy"]
RETURNS = [5, 15, 25, 35]
CSV = STEPS.to_csv(index=False)
LONG = STEPS.melt(["episode", "step"], var_name="component", value_name="reward")


@pytest.fixture(params=["small", "large"])
def log(request, write):
    if request.param == "large":
        request.getfixturevalue("small_blocks")

    def opened(table, **read):
        return load(write("log.csv", table if isinstance(table, str) else table.to_csv(index=False)), read)

    return opened


def returns(run):
    return score(run).returns.tolist()


def note(run, code):
    (text,) = [note.text for note in run.coded_notes if note.code == code]
    return text


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CSV + "mean,4.5,2.5,-0.5\nstd,2.9,1.1,0\n", "'mean', 'std'"),
        (CSV + ",,,\nAverage reward:,,2.5,-0.5\n\n", "'Average reward:'"),
        (CSV + ",Total,100,-20\n", "'Total'"),
        (STEPS.iloc[:, ::-1].to_csv(index=False) + "-0.5,2.5,4.5,avg\n", "'avg'"),
        (STEPS.to_csv() + "mean,1.5,4.5,2.5,-0.5\n", "'mean'"),
    ],
    ids=["two", "after-a-gap", "second-column", "last-column", "in-the-index"],
)
def test_closing_summaries_are_left_out_and_named(log, text, named):
    run = log(text)
    assert returns(run) == RETURNS
    assert named in note(run, "summary-rows")


def test_a_name_among_names_is_no_summary(log):
    assert returns(log("policy,episode,reward\nrandom,0,1\nmin,1,2\nmax,2,3\n")) == [1, 2, 3]
    assert returns(log("checkpoint,episode,reward\n100,0,1\nbest,1,2\nbest,2,3\n")) == [1, 2, 3]
    assert returns(log("episode,reward,model\n0,1,100\n1,2,200\n2,3,best\n")) == [1, 2, 3]


@pytest.mark.parametrize("cell", ["tensor([-0.5], grad_fn=<MulBackward0>)", "[-0.5]", "[[-0.5]]"])
def test_a_part_that_is_an_array_of_one_number_is_a_term(log, cell):
    assert returns(log(STEPS.assign(reward_energy=cell))) == RETURNS
    assert returns(log(STEPS.assign(reward_energy=[None, *[cell] * 39]))) == [5.5, 15, 25, 35]


def test_a_part_that_is_a_longer_array_is_named(log):
    assert "'reward_energy'" in note(log(STEPS.assign(reward_energy="[1, 2]")), "array-not-a-term")


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG.sort_values(["episode", "step"]),
        LONG.replace({"reward_dist": "dist", "reward_energy": "energy"}),
        STEPS.melt(["episode", "step"]),
        LONG.groupby(["episode", "component"], as_index=False)["reward"].sum(),
    ],
    ids=["by-part", "by-step", "bare-names", "melted", "episodes"],
)
def test_a_row_for_each_part_gives_a_term_for_each(log, table):
    run = log(table)
    assert (returns(run), len(run.spec.model.terms)) == (RETURNS, 2)


def test_a_long_table_may_have_the_total_as_a_part(log):
    table = STEPS.assign(total=STEPS["reward_dist"] - 0.5, note=range(40)).melt(
        ["episode", "step", "note"], None, "term"
    )
    run = log(table.assign(note=range(120)))
    assert returns(run) == RETURNS
    assert "to the next: note." in note(run, "long-table")


def test_a_kind_of_reward_for_each_step_is_not_a_long_table(log):
    table = STEPS[["episode", "step"]].assign(reward_type=["move", "hit"] * 20, reward=1)
    assert list(log(table).spec.model.terms) == ["reward"]


def test_a_resumed_job_is_another_run(log):
    scores = score(log(pd.concat([STEPS[:24], STEPS[20:]])))
    assert scores.returns.to_dict() == {"run1/0": 5, "run1/1": 15, "run1/2": 10, "run2/2": 25, "run2/3": 35}
    assert score(log(pd.concat([STEPS[:10]] * 2))).returns.to_dict() == {"run1/0": 5, "run2/0": 5}


@pytest.mark.parametrize("again", [STEPS[35:], STEPS[30:31]], ids=["midway", "stray"])
def test_other_repeats_are_refused(log, again):
    with pytest.raises(RewardError, match=r"are both step .* policy=COLUMN"):
        log(pd.concat([STEPS, again]))


def test_an_id_that_is_written_once_is_filled_in(log):
    run = log(STEPS.assign(episode=STEPS["episode"].astype(str).where(STEPS["step"] == 0)))
    assert score(run).returns.to_dict() == dict(zip("0123", RETURNS, strict=True))
    assert "'episode'" in note(run, "ids-filled")


def test_one_lost_id_is_not_filled_in(log):
    with pytest.raises(RewardError, match="data row 16 has no episode"):
        log(CSV.replace("\n1,5,", "\n,5,"))


def test_merged_cells_on_the_sheet_after_the_settings(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"k": ["lr", "gamma"], "v": [0.1, 0.9]}).to_excel(book, sheet_name="Config", index=False)
        pd.concat({"a": STEPS, "b": STEPS}, names=["policy"]).droplevel(1).set_index(
            ["episode", "step"], append=True
        ).to_excel(book, sheet_name="Log")
    scores = score(load(tmp_path / "log.xlsx")).returns
    assert (scores.tolist(), scores.index[5]) == (RETURNS * 2, "b/1")


@pytest.mark.parametrize(
    "text",
    [CSV.replace(",", " "), STEPS.to_string(index=False), "# " + CSV.replace(",", " ")],
    ids=["single", "lined-up", "savetxt"],
)
def test_spaces_may_part_the_columns(log, text):
    assert returns(log(text)) == RETURNS


def test_columns_without_a_header_are_numbered(log):
    text = "".join(f"{number},{number}.5\n" for number in range(40))
    with pytest.raises(RewardError, match="What is a row"):
        log(text, reward="1")
    assert returns(log(text, reward="1", rows="episodes")) == [number + 0.5 for number in range(40)]


@pytest.mark.parametrize("text", [CSV[:-8], STEPS.to_json(orient="records", lines=True)[:-8]], ids=["csv", "jsonl"])
def test_half_a_last_line_is_left_out(log, text):
    run = log(text)
    assert returns(run) == [5, 15, 25, 31.5]
    assert "cut short" in note(run, "file-damaged")


def test_an_unclear_number_blocks_only_where_it_is_needed(log):
    table = STEPS.assign(reward_energy=-1, cash="1,250")
    run = log(table)
    assert returns(run) == [0, 10, 20, 30]
    assert "--read decimal=point" in note(run, "decimal-undecided")
    with pytest.raises(RewardError, match="'1,250' in the column 'cash' could be a decimal"):
        log(table, reward="cash")
    assert returns(log(table, reward="cash", decimal="point")) == [12_500] * 4


def test_a_step_that_stands_still_shows_no_environments(log):
    run = log("timestamp,step,reward\n2026-01-01,5,0.5\n2026-01-02,5,1\n2026-01-03,5,2\n")
    assert returns(run) == [0.5, 1, 2]
    assert "timestamp" not in " ".join(run.notes)


def test_other_readers_name_a_cut_line_too(log):
    run = log("r,l,t\n1,5,0.1\n2,6,0.2\n3,")
    assert returns(run) == [1, 2]
    assert "'3,'" in note(run, "file-damaged")


def test_a_prompt_is_no_summary(log):
    assert returns(log("prompt,completion,reward\n1+1,two,1\n2+2,four,1\nsum 1 2,three,3\n", group="prompt")) == [
        1,
        1,
        3,
    ]
