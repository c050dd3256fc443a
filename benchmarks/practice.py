"""The practice server over loopback: python benchmarks/practice.py"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from threading import Barrier
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from practice_server import running

from backprop_kit.grader.exercises.catalogue import KINDS
from backprop_kit.grader.web.practice.link import Link, problem_at

LEVELS = ("easy", "normal", "hard")
STUDENTS = 100


def script(link):
    """A simulated student's requests: every third step is first got wrong, with two hints."""
    exercise, answers, bodies = problem_at(link), {}, []
    key = exercise.solve()
    for n, name in enumerate(question.name for question in exercise.questions):
        wrong = [wrong.text for wrong in exercise.wrong_answers(name)[:1]] or ["0.1234"]
        for text, hints in [(wrong[0], 2)] * (n % 3 == 0) + [(key[name], 0)]:
            answers[name] = text
            bodies.append(json.dumps({"step": name, "answers": answers, "hints": hints}))
    return link, bodies


def work(address, link, bodies):
    """The milliseconds that each step took. Raises unless the problem ends up solved."""
    connection, times = HTTPConnection(address, timeout=60), []

    def fetch(method, path, body=None, status=200):
        connection.request(method, f"{path}?{link.query()}", body)
        response = connection.getresponse()
        if response.status != status:
            raise RuntimeError(f"{path}: {response.status}")
        return response.read()

    fetch("GET", "/new", status=303)
    fetch("GET", "/problem")
    for body in bodies:
        start = time.perf_counter()
        reply = fetch("POST", "/step", body.encode())
        times.append(1000 * (time.perf_counter() - start))
    connection.close()
    if not json.loads(reply)["finished"]:
        raise RuntimeError(f"{link} was not marked as solved")
    return times


def p95(times):
    return quantiles(times, n=20, method="inclusive")[-1]


def one_at_a_time(address):
    every = []
    for kind in KINDS:
        links = [Link(kind, seed, level) for seed in range(3) for level in LEVELS]
        times = [took for link in links for took in work(address, *script(link))]
        print(f"{kind:17} {p95(times):5.1f} ms at the 95th percentile of {len(times)} steps")
        every += times
    print(f"marking a step: {p95(every):.1f} ms at the 95th percentile (target under 20 ms)")


def all_at_once(address):
    links = [Link(KINDS[n % len(KINDS)], 100 + n, LEVELS[n % 3]) for n in range(STUDENTS)]
    scripts, gate = list(map(script, links)), Barrier(STUDENTS)

    def student(link, bodies):
        gate.wait()
        return work(address, link, bodies)

    start = time.perf_counter()
    with ThreadPoolExecutor(STUDENTS) as pool:
        runs = [pool.submit(student, *one) for one in scripts]
    took = time.perf_counter() - start
    times = [ms for run in runs if not run.exception() for ms in run.result()]
    errors = sum(bool(run.exception()) for run in runs)
    print(f"{STUDENTS} students at once: {errors} errors (target 0)")
    print(f"  with no pause to think: {len(times) / took:.0f} steps/s, p95 {p95(times):.0f} ms")


if __name__ == "__main__":
    with running("--no-browser", "--hosted") as server:
        one_at_a_time(urlsplit(server.url).netloc)
        all_at_once(urlsplit(server.url).netloc)
