"""Use each main command once: python .ci/commands.py [PROTECTION [STEP ...]]

It runs in an empty folder, and needs only the installed kit. PROTECTION has to be in the line on
how code is confined: "Landlock", "WebAssembly" or "NOT confined".
"""

import csv
import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path
from tempfile import mkdtemp

import psutil
import pypdfium2

KIT = [sys.executable, "-m", "backprop_kit"]
STUDENTS = {"s1": "Ann Lee", "s2": "Ελένη Παππά", "s3": "Иван Петров"}
EXAMPLES = Path(__file__).resolve().parents[1] / "docs" / "examples"
RIGHT = (Path(__file__).resolve().parents[1] / "tests/corpus/code-backprop/plain.py").read_bytes()
WRONG = RIGHT.replace(b"(2 * P)", b"P")


def kit(*words, exit_code=0):
    print("backprop-kit", *words, flush=True)
    done = subprocess.run([*KIT, *map(str, words)], stdin=subprocess.DEVNULL, capture_output=True)
    out, err = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    assert done.returncode == exit_code, f"exit code {done.returncode}\n{out}\n{err}"
    return out, err


def grades(results):
    with Path(results, "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def demo(protection):
    said, _ = kit("demo", "--out", "demo")
    assert protection in said, said
    statuses = [row["status"] for row in grades("demo/results").values()]
    assert statuses.count("graded") > len(statuses) / 2, statuses


def scans(protection):
    kit("demo", "--scans", "--out", "exam")
    with Path("exam/midterm-results/readings.csv").open(encoding="utf-8-sig", newline="") as file:
        statuses = [row["status"] for row in csv.DictReader(file)]
    assert statuses.count("settled") > 0.8 * len(statuses), statuses


def papers(protection):
    rows = ["student,name", *map(",".join, STUDENTS.items())]
    Path("roster.csv").write_text("\n".join(rows), "utf-8")
    kit("issue", "hand-backprop", "--roster", "roster.csv", "--out", "issued", "--format", "pdf")
    for student, name in STUDENTS.items():
        paper = pypdfium2.PdfDocument(Path(f"issued/handouts/{student}.pdf").read_bytes())
        assert name in paper[0].get_textpage().get_text_range()
    Path("answers").mkdir()
    for student in "s1", "s2":
        Path(f"answers/{student}.txt").write_bytes(
            kit("solve", f"issued/key/{student}.toml")[0].encode()
        )
    for _ in range(2):  # the second run replaces the first one's files
        kit("grade", "issued", "answers", "--out", "marked")
        rows = grades("marked")
        assert all(rows[student]["score"] == rows[student]["max"] for student in ("s1", "s2"))
        assert rows["s3"]["status"] == "missing"


def code(protection):
    prying = f"\ndef loss(Y, D):\n    open({os.path.abspath('pried')!r}, 'w')\n".encode()
    endless = b"\ndef loss(Y, D):\n    while True: pass\n"
    Path("code").mkdir()
    works = {"right": RIGHT, "wrong": WRONG, "prying": RIGHT + prying, "endless": RIGHT + endless}
    for student, work in works.items():
        Path(f"code/{student}.py").write_bytes(work)
    is_confined = protection != "NOT confined"
    grade = "grade", "code-backprop", "code", "--out", "tested"
    if not is_confined:
        kit(*grade, exit_code=2)
    said, _ = kit(*grade, *([] if is_confined else ["--unconfined"]))
    assert protection in said, said
    scores = {student: row["score"] for student, row in grades("tested").items()}
    assert scores.pop("prying") == ("" if is_confined else "11")
    assert scores == {"right": "12", "wrong": "11", "endless": "11"}, scores
    assert Path("pried").exists() != is_confined
    report, _ = kit("check", "code-backprop", "code/wrong.py", "--json", exit_code=1)
    [lost] = (mark for mark in json.loads(report)["marks"] if not mark["score"])
    assert lost["mistakes"] == ["factor-two"]
    assert lost["lines"]


def answers(protection):
    said, _ = kit("check", EXAMPLES / "slides.toml", EXAMPLES / "slides.txt", exit_code=1)
    assert "updated-weights" in said


def practice(protection):
    print("backprop-kit practice", flush=True)
    command = [*KIT, "practice", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as server:
        try:
            address = re.search(r"http://\S+[^\s.,]", server.stdout.readline().decode())[0]
            cookies = urllib.request.HTTPCookieProcessor()
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
            assert b"Backpropagation" in browser.open(address, timeout=120).read()
        finally:
            for process in psutil.Process(server.pid).children():  # a launcher's real Python
                process.kill()
            server.kill()


if __name__ == "__main__":
    chosen = sys.argv[2:]
    os.chdir(mkdtemp(prefix="backprop-kit-"))
    for step in answers, papers, code, practice, demo, scans:
        if not chosen or step.__name__ in chosen:
            step(sys.argv[1] if sys.argv[1:] else "confined by")
    print(f"All is well on {sys.platform}, Python {sys.version.split()[0]}. See {os.getcwd()}")
