"""What students do beside computing costs nothing, and chance never changes a report."""

import pytest

PLT = "import matplotlib.pyplot as plt"
TQDM = "from tqdm import tqdm"
HARMLESS = [
    (PLT, "line, = plt.plot([1]); line.set_ydata([2])"),
    (PLT, "fig, (a, b, c) = plt.subplots(1, 3, figsize=(9, 3)); c.plot([1])"),
    (PLT, "fig, ((a, b), (c, d), (e, f)) = plt.subplots(3, 2)"),
    (PLT, "fig, axes = plt.subplots(ncols=5); assert len([*zip(axes.flat, range(9))]) == 5"),
    (PLT, "fig, ax = plt.subplots(); ax.plot([1]); a, b, c = plt.figure().subplots(3)"),
    (PLT, "n, bins, bars = plt.hist([1]); first, *_, last = plt.plot([1])"),
    (PLT, "low, high = plt.ylim(); plt.text(0.9 * high - low, max(high, 1), f'{-high:.2f}')"),
    (PLT, "import numpy as np; np.linspace(*plt.xlim()); np.array(plt.ylim()) * 2"),
    (PLT, "plt.rcParams['font.size'] += 1; float(plt.gca().get_xlim()[0])"),
    ("import matplotlib", "fig, (a, b, c) = matplotlib.pyplot.subplots(1, 3)"),
    ("from matplotlib.pyplot import *", "figure(); plot([1]); show()"),
    ("from pylab import *", "plot(linspace(0, 1), rand(50)); plt.show()"),
    ("from matplotlib.patches import Patch\nclass Mine(Patch):\n    k = 1", "x *= Mine(2).k"),
    ("from ipywidgets import interact\n@interact(a=1)\ndef same(a): return a", "x = same(x)"),
    ("", "display(x, clear=True); get_ipython().run_line_magic('matplotlib', 'inline')"),
    ("from tqdm import tqdm_notebook", "x = sum(tqdm_notebook([x, 0], desc='a'))"),
    ("from tqdm.notebook import tnrange", "assert list(tnrange(1, 3, leave=False)) == [1, 2]"),
    ("import tqdm", "x = sum(tqdm.notebook.tqdm(iterable=[x])); tqdm.tqdm.write('a')"),
    (TQDM, "assert len(tqdm(range(7))) == len(tqdm(total=7)) == tqdm('a' * 7).total == 7"),
    (TQDM, "with tqdm(total=3) as bar:\n        while bar.n < bar.total: bar.update()"),
    ("from tqdm.contrib import tenumerate", "[(_, x)] = tenumerate([x])"),
    ("", "with open('logs/today/run.log', 'a') as log: print(x, file=log)"),
    ("import os\nos.makedirs('out')", "os.mkdir('out/%f' % x); os.listdir('out')"),
    ("import logging\nL = logging.FileHandler('logs/a.log')", "L.flush()"),
    ("from pathlib import Path", "(Path(__file__).parent / 'out' / 'a').write_text('1')"),
    ("import numpy as np, os", "np.save('runs/x.npy', x); os.replace('runs/x.npy', 'x.npy')"),
    ("import tempfile", "with tempfile.TemporaryDirectory() as d: open(d + '/a', 'w').close()"),
    ("import tempfile", "tempfile.NamedTemporaryFile().close(); tempfile.mkdtemp()"),
    (
        "from concurrent.futures import ThreadPoolExecutor",
        "with ThreadPoolExecutor(32) as pool: x = max(pool.map(abs, [x] * 99))",
    ),
    (
        "from multiprocessing.pool import ThreadPool",
        "with ThreadPool(4) as p: [x] = p.map(abs, [x])",
    ),
    ("import threading", "t = threading.Timer(0, print); t.start(); t.join()"),
    (
        "from dataclasses import KW_ONLY, InitVar, dataclass\nfrom typing import ClassVar\n"
        "@dataclass\nclass A:\n    table: ClassVar[dict] = {}\n    x: float\n    _: KW_ONLY\n"
        "    k: InitVar[int] = 1\n    def __post_init__(self, k): self.x *= k",
        "x = A(x).x",
    ),
    (
        "from functools import singledispatch\nfrom numbers import Real\n@singledispatch\n"
        "def same(a): return 0\n@same.register\ndef _(a: Real): return a",
        "x = same(x)",
    ),
    ("import time", "t = time.time()\n    while time.time() < t + 0.05: time.sleep(0.02)"),
    ("import time", "t = time.perf_counter(); 1 / (time.perf_counter() - t)"),
]


@pytest.mark.parametrize(("above", "line"), HARMLESS)
def test_what_only_shows_logs_or_shares_out_costs_nothing(confined, above, line):
    assert confined(line, above=f"{above}\n")["second"].message == ""


DRAWS = [
    "np.random.default_rng().random()",
    "np.random.Generator(np.random.Philox()).random()",
    "np.random.RandomState().rand()",
    "np.random.rand()",
    "np.random.seed() or np.random.rand()",
    "random.random()",
    "random.seed() or random.random()",
    "random.Random().random()",
    "random.SystemRandom().random()",
    "secrets.randbits(32)",
    "os.urandom(4)",
    "uuid.uuid4()",
    "time.time(), time.time_ns(), time.perf_counter()",
    "datetime.datetime.now().microsecond",
    "hash('a'), np.empty(3), np.empty_like(np.ones(300))[:3]",
]


@pytest.mark.parametrize("draw", DRAWS)
def test_every_run_draws_the_same(confined, another_server, draw):
    above = f"import datetime, os, random, secrets, time, uuid, numpy as np\nFIRST = {draw}\n"
    line = f"raise ValueError(FIRST, ({draw}))"
    report = confined(line, above=above)
    assert "ValueError" in report["second"].message
    assert report == confined(line, above=above) == another_server(line, above=above)


def test_two_unseeded_generators_still_differ(confined):
    draw = "np.random.default_rng().random()"
    assert confined(f"assert {draw} != {draw}", above="import numpy as np\n").full
