"""Time papers for a class of 300, and the quiz exports: python benchmarks/papers.py"""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import command

STUDENTS = 300


def show(label, cost):
    print(f"{label:58} {cost.seconds:5.1f} s {cost.cpu:5.1f} s CPU {cost.megabytes:4} MB")


def main():
    with TemporaryDirectory() as folder:
        rows = [f"s{n:03},Simulated student {n}" for n in range(1, STUDENTS + 2)]
        Path(folder, "class.csv").write_text("\n".join(["student,name", *rows[:-1]]))
        Path(folder, "later.csv").write_text("\n".join(["student,name", *rows]))
        for name in ("hand-backprop", "hand-perceptron", "exam"):
            words = ["issue", name, "--format=pdf", f"--out={name}"]
            label = f"{STUDENTS} papers of {name}, drawn, bound, with keys"
            show(label, command(*words, "--roster=class.csv", cwd=folder))
            show("  again, with a late joiner", command(*words, "--roster=later.csv", cwd=folder))
        words = ["generate", "backprop", f"--count={STUDENTS}", "--format=pdf", "--out=set"]
        show(f"a practice set of {STUDENTS} with solutions", command(*words, cwd=folder))
        for to in ("moodle", "canvas"):
            show(
                f"exam to {to}", command("export", "exam", f"--to={to}", f"--out={to}", cwd=folder)
            )


if __name__ == "__main__":
    main()
