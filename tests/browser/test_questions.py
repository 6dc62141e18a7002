from playwright.sync_api import expect


def test_a_question_is_asked_over_the_table_and_one_click_answers(app, write):
    app.open("runs")
    upload = app.page.get_by_test_id("stFileUploader").filter(has_text="upload one or more").locator("input")
    upload.set_input_files(write("series.csv", ",0\n0,-20.5\n1,31\n2,4.25\n"))
    question = app.page.locator(".st-key-question")
    expect(question).to_contain_text("What is a row?")
    expect(question.get_by_test_id("stDataFrame")).to_be_visible()
    expect(app.page.get_by_text("Matches the logged reward")).to_have_count(0)  # the sample's, which is still open
    app.click("A whole episode")
    expect(question).to_have_count(0)
    assert app.params["read"] == ["rows=episodes"]
    app.go("Tune")
    assert app.returns == [-20.5, 31, 4.25]


def test_a_reward_column_is_picked_and_its_terms_are_written_in_the_editor(app, write):
    app.open("runs", run=write("log.csv", "episode,step,pay,speed\n0,0,1,4\n0,1,2,1\n1,0,7,2\n"))
    app.click("pay")
    expect(app.page.get_by_text("The reward's parts are unknown")).to_be_visible()
    formula = app.page.get_by_role("dialog").get_by_label("Formula", exact=True)
    app.click("Write terms")
    expect(formula).to_be_visible()
    app.page.keyboard.press("Escape")
    expect(formula).to_have_count(0)
    app.page.locator(".panel").get_by_role("button", name="Write terms").click()
    expect(formula).to_be_visible()
