import json
import tomllib

from at_the_page import fill
from simulated_student import Student


def test_a_sheet_saves_an_answer_file_that_gets_full_marks(page, kit, tmp_path):
    written = kit("generate", "backprop", "--seed", 1).output.split()
    (exercise,) = tmp_path.glob("*.toml")
    sheet = next(name for name in written if name.endswith(".html") and "solution" not in name)
    file = tomllib.loads(exercise.read_text("utf-8"))
    trace = Student(file).trace()

    page.context.set_offline(True)
    page.goto((tmp_path / sheet).as_uri())
    for name in file["ask"]:
        fill(page, name, trace[name].replace(".", ","))
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save my answers").click()
    download.value.save_as(tmp_path / "answers.txt")

    result = kit("check", exercise, "answers.txt", "--json")
    assert result.exit_code == 0 and json.loads(result.output)["score"] == 23
