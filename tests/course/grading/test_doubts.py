from classroom import grade, issue, put, scores

TWO = '[[problems]]\nkind = "recall"\npoints = 4\n[[problems]]\nkind = "backprop"\npoints = 6\n'


def solved(kit, student="s001"):
    return kit("solve", f"issued/key/{student}.toml").output


def test_overriding_the_one_photographed_problem_settles_its_review(kit):
    put({"two.toml": TWO})
    issue(kit, 1, "two.toml")
    typed = "".join(line for line in solved(kit).splitlines(True) if line.startswith("p1_"))
    put({"in/s001/typed.txt": typed, "in/s001/photo.jpg": b"\xff\xd8"})
    row = grade(kit)["s001"]
    assert (row["status"], row["p1"], row["p2"]) == ("needs-review", "4", "")
    put({"results/overrides.csv": "student,problem,score\ns001,p2,5\n"})
    assert scores(grade(kit)) == {"s001": "9"}
