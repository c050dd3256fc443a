"""An assignment in an instructor's own words, with maths, images and both new forms of question."""

import io
from random import Random

from classroom import put
from PIL import Image

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="120" height="60" onload="alert(1)">
<script>alert(2)</script><rect width="120" height="60" fill="#00f"/></svg>"""
OWN = r"""
instructions = 'Pay $5 and $6. Use $\hat{y} = W^\top x$, <b>no</b> notes. ![A logo](logo.svg)'

[[problems]]
kind = "concept"
points = 4

[[problems.options.questions]]
text = 'Which equal $\frac{\partial J}{\partial w}$ in **this** net? ![A net](figures/net.png)'
options = [
  { text = "None of the above", why = 'Look at $\delta \odot a$.' },
  { text = '$-\delta a$', right = true },
  { text = '$(y - d) a$', right = true },
  { text = '$\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}$', why = "That is a matrix." },
]

[[problems]]
kind = "open"
points = 6
text = 'Why does $\prod_l \sigma^\prime(u_l)$ vanish?'
answer = 'Quarterly: each factor is at most $\frac14$. ![A sketch](figures/sketch.png)'
"""
ESSAY = (
    'It shrinks:\np1_q1 = 4\n\n# variant: ABCDEF\n> ¼ <b>each</b> time, \\ "so" = 0,25\n  def f(x):'
)


def noise(seed, size=(120, 80), format="png", **options):
    """An image that does not compress."""
    image = Image.frombytes("RGB", size, Random(seed).randbytes(3 * size[0] * size[1]))
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def put_own(text=OWN):
    files = {"figures/net.png": noise(1), "figures/sketch.png": noise(2), "logo.svg": SVG}
    put(files | {"own.toml": text}, "course")
    return "course/own.toml"
