import re

from playwright.sync_api import expect

from rewards import Spec

LOG = "episode,reward_forward,reward_ctrl,reward\n0,1,-0.5,0.5\n0,4,-1,3\n1,6,-2,4\n1,3,-0.25,2.75\n"


def test_the_dialog_opens_on_a_target_that_takes_the_reward_and_shows_its_check(app, write):
    changed = Spec.parse(
        'trainer.env = "Ant-v5"\nterms.t = { formula = "abs(reward_ctrl)", export = "t", recorded_with = 1.0 }'
    )
    app.open(run=write("log.csv", LOG))
    app.click("Export")
    app.page.locator("input[type=file]").set_input_files(write("changed.toml", changed.to_toml()))
    expect(app.knob("t")).to_have_count(1)
    app.click("To a trainer")
    dialog = app.page.get_by_role("dialog").filter(has_text="Export to a trainer")
    expect(dialog).to_contain_text("Checked on 4 steps of 2 episodes")
    expect(dialog.locator("code:visible")).to_contain_text(re.compile(r"^NAME = .*WEIGHTS.*return terms$", re.DOTALL))
    with app.page.expect_download() as download:
        dialog.get_by_role("button", name="Download").click()
    module = {}
    exec(download.value.path().read_text(), module)
    assert module["reward"]({"reward_ctrl": -3}) == 3

    dialog.get_by_text("Gymnasium", exact=True).click()
    expect(dialog).to_contain_text("more than a weight on one column")
    expect(dialog.get_by_role("button", name="Download")).to_have_count(0)
