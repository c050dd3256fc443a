import json
import os
import shutil
import sqlite3
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest
from classroom import KIT, answers, grade, ids, issue, override, put, scores, text

from backprop_kit.grader.course.grading import run as grading
from backprop_kit.grader.course.grading.course import open_course
from backprop_kit.grader.course.grading.jobs import Settings
from backprop_kit.grader.course.parallel import spread
from backprop_kit.grader.course.problems import built_in
from backprop_kit.grader.demo.students import program

SLIPS = [None, "updated-weights", "slope-omitted"]
GRADE = [*KIT, "grade", "issued", "in", "--out", "results"]


def hand_in(kit, count):
    issue(kit, count)
    put({f"{id}.txt": answers(id, SLIPS[n % 3]) for n, id in enumerate(ids(count))}, "in")


def files_in(folder):
    found = Path(folder).rglob("[!.]*.*")
    return {p.relative_to(folder): p.read_bytes() for p in found if p.suffix in (".csv", ".html")}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stored(folder):
    if not Path(folder, "feedback").exists():
        return 0
    with sqlite3.connect(f"{folder}/results.db") as db:
        return db.execute("SELECT count(*) FROM work").fetchone()[0]


def test_overrides_survive_regrades_and_reach_the_feedback(kit):
    hand_in(kit, 4)
    Path("in/s004.txt").unlink()
    grade(kit)
    overrides = (
        "student;problem;score;comment\ns001;;20,5;Late\ns002;delta1_1;full;Fair\ns004;p1;7;Oral\n"
    )
    put({"results/overrides.csv": overrides})
    expected = scores(grade(kit))
    marked = json.loads(kit("check", "issued/key/s002.toml", "in/s002.txt", "--json").output)
    lost = next(m["max"] - m["score"] for m in marked["marks"] if m["name"] == "delta1_1")
    assert lost > 0
    assert float(expected["s002"]) == pytest.approx(marked["score"] + lost, abs=0.005)
    assert [expected[id] for id in ("s001", "s004")] == ["20.5", "7"]
    put({"in/s001.txt": answers("s001", "sign-flipped")})
    Path("results/results.db").unlink()
    assert scores(grade(kit)) == expected
    assert "Oral" in text("results/feedback/s004.html")
    assert text("results/overrides.csv") == overrides


@pytest.mark.parametrize("id", ["s002", "s004"], ids=["resubmitted", "was missing"])
def test_an_override_older_than_the_work_stands_and_is_told_of_until_its_row_changes(kit, id):
    def told(*sources):
        said = " ".join(kit("grade", "issued", *sources, "--out", "results").output.split())
        return f"3 was written before {id} handed in" in said

    hand_in(kit, 4)
    Path("in/s004.txt").unlink()
    grade(kit)
    override(f"{id},p1,3,")
    assert not told("in") and not told("in")
    put({f"late/{id}.txt": answers(id)})
    assert told("late") and told()
    assert scores(grade(kit, None))[id] == "3"
    override(f"{id},p1,3,The second one came too late.")
    assert not told() and not told("late")


@pytest.mark.parametrize(
    "row", ["nobody,,1,", "s001,,230,", "s001,,lots,", "s001,p7,1,", "s001,,1,\ns001,total,2,"]
)
def test_a_faulty_override_stops_the_run_and_keeps_the_results(kit, row):
    hand_in(kit, 1)
    before = grade(kit) and text("results/grades.csv")
    put({"results/overrides.csv": f"student,problem,score,comment\n{row}\n"})
    run = kit("grade", "issued", "in", "--out", "results")
    assert (run.exit_code, text("results/grades.csv")) == (2, before)
    assert "overrides.csv, line" in run.output


def test_the_override_of_a_student_who_left_waits_and_stops_nothing(kit):
    put({"in/ann.py": program(1), "in/bob.py": program(2)})
    grade(kit, key="code-backprop")
    put({"results/overrides.csv": "student,score\nbob,5\n"})
    assert scores(grade(kit, "in", "--withdraw", "bob.py", key="code-backprop")) == {"ann": "12"}
    assert os.listdir("results/feedback") == ["ann.html"]
    assert "bob is no longer" in kit("grade", "code-backprop", "in", "--out", "results").output
    put({"in/bob.py": program(3)})
    assert scores(grade(kit, key="code-backprop")) == {"ann": "12", "bob": "5"}


def test_marks_typed_into_grades_csv_are_not_lost(kit):
    hand_in(kit, 1)
    grade(kit)
    grade(kit)
    assert not list(Path("results").glob("grades-edited*"))
    put({"results/grades.csv": "my own marks"})
    grade(kit)
    assert [text(path) for path in Path("results").glob("grades-edited*")] == ["my own marks"]


def test_a_second_run_does_only_what_changed(kit):
    hand_in(kit, 5)
    grade(kit)
    untouched = os.stat("results/feedback/s001.html").st_mtime_ns
    put({"in/s002.txt": answers("s002")})
    Path("results/feedback/s003.html").unlink()
    assert (
        "2 marked in this run; 3 had not" in kit("grade", "issued", "in", "--out", "results").output
    )
    assert os.stat("results/feedback/s001.html").st_mtime_ns == untouched
    grade(kit, "in", "--workers", 3, out="afresh")
    assert files_in("results") == files_in("afresh")


def test_a_run_killed_midway_resumes_to_the_same_grades(kit):
    put(
        {f"in/{id}.py": program(n, "sum-not-mean" if n % 2 else "") for n, id in enumerate(ids(80))}
    )
    grade(kit, "in", "--secret", "test", key="code-backprop", out="whole")
    words = ["grade", "code-backprop", "in", "--out", "results", "--secret", "test"]
    with subprocess.Popen([*KIT, *words, "--workers", "1"], stdout=subprocess.DEVNULL) as run:
        wait_for(lambda: stored("results") > 0)
        run.kill()
    kept = stored("results")
    assert kept < 80
    assert f"{kept} had not changed" in kit(*words).output
    assert files_in("results") == files_in("whole")


def test_ctrl_c_keeps_all_that_was_marked(kit):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    hand_in(kit, 5)
    settings = Settings(workers=1, progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        grading.grade(open_course("issued"), [Path("in")], Path("results"), None, settings)
    assert stored("results") == 3


@pytest.mark.parametrize("room", [2_000, 40_000])
def test_a_full_disk_leaves_the_earlier_results_whole(kit, room):
    resource = pytest.importorskip("resource")
    hand_in(kit, 30)
    grade(kit)
    before = files_in("results")
    put({f"{id}.txt": answers(id) for id in ids(30)}, "in")
    full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    run = subprocess.run(GRADE, preexec_fn=full, capture_output=True, text=True)
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1), run.stderr
    after = files_in("results")
    assert after[Path("grades.csv")] == before[Path("grades.csv")]
    assert all(
        data.strip().endswith(b"</html>") for p, data in after.items() if p.suffix == ".html"
    )
    assert set(scores(grade(kit)).values()) == {"23"}


def test_two_runs_on_one_folder(kit):
    hand_in(kit, 40)
    runs = [
        subprocess.Popen(GRADE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        for _ in "ab"
    ]
    said = "".join(run.communicate()[0] for run in runs)
    assert "40 had not changed" in said or "another run" in said
    grade(kit, out="alone")
    assert files_in("results") == files_in("alone")


def test_files_of_a_later_format_or_another_assignment_are_refused(kit):
    hand_in(kit, 1)
    grade(kit)
    assert (
        "results of hand-backprop" in kit("grade", "code-backprop", "in", "--out", "results").output
    )
    sqlite3.connect("results/results.db").execute("PRAGMA user_version = 2").close()
    assert "format 2" in kit("grade", "issued", "in", "--out", "results").output
    put({"issued/key/issue.json": '{"format": 3}'})
    assert "format 3" in kit("grade", "issued", "in", "--out", "results").output
    assert "needs its key" in kit("grade", "hand-backprop", "in", "--out", "results").output


def fatal_at_13():
    return lambda job: os._exit(1) if job == 13 else job * 2


def test_a_job_that_kills_its_worker_costs_only_itself():
    assert dict(spread(fatal_at_13, range(60), 2)) == {n: n * 2 for n in range(60)} | {13: None}


@pytest.mark.lines
def test_a_cluster_gives_the_local_grades_though_a_worker_is_killed(kit, tmp_path):
    distributed = pytest.importorskip("distributed")
    shutil.copytree(built_in()["code-backprop"].parent, "own")
    put({"mixed.toml": '[[problems]]\nkind = "backprop"\n[[problems]]\ncode = "own"\n'})
    issue(kit, 80, "mixed.toml")
    shutil.rmtree("own")
    for n, id in enumerate(ids(80)):
        put(
            {
                "a.txt": answers(id, SLIPS[n % 3]),
                "a.py": program(n, "wrong-slope" if n % 2 else ""),
            },
            f"in/{id}",
        )
    grade(kit, out="local")
    Path("elsewhere").mkdir()
    quiet = {"cwd": "elsewhere", "stderr": subprocess.DEVNULL}
    options = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "address.json"]
    dask = [KIT[0], "-m", "dask"]
    cluster = [
        subprocess.Popen(
            [*dask, "scheduler", *options, "--port", "0", "--dashboard-address", "127.0.0.1:0"],
            **quiet,
        )
    ]
    cluster += [
        subprocess.Popen([*dask, "worker", *options, "--no-nanny", "--nthreads", "1"], **quiet)
        for _ in "ab"
    ]
    try:
        with distributed.Client(scheduler_file=str(tmp_path / "elsewhere/address.json")) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        with subprocess.Popen(
            [*GRADE, "--scheduler", address], stdout=subprocess.PIPE, text=True
        ) as run:
            wait_for(lambda: any(Path("results/feedback").glob("*.html")))
            cluster[1].kill()
            assert len(list(Path("results/feedback").glob("*.html"))) < 80
            assert "On 2 of the cluster's workers: Protection: confined" in run.communicate()[0]
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert files_in("results") == files_in("local")


def test_grading_by_hand_imports_neither_dask_nor_numpy(kit):
    hand_in(kit, 1)
    run = subprocess.run([KIT[0], "-X", "importtime", *GRADE[1:]], capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "jinja2" in imported
    assert not imported & {"dask", "distributed", "numpy"}
