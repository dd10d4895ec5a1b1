"""Answers in real JAX and PyTorch, which are large: `make frameworks` installs them and runs this.

They lie in an environment of their own, which the notebooks name as their kernel.
"""

import json
import os
from pathlib import Path

import pytest
from toy import Course, answer, cell, check, notebook

PYTHON = Path(os.environ["FRAMEWORKS_PYTHON"]).absolute()
TEST = "np.testing.assert_allclose({0}(np.array([1.0, 2.0, 3.0])), [2, 4, 6], rtol=1e-6)"
HIDDEN = """
import numpy as np, pytest

@pytest.mark.exercise("slope")
def test_slope(student):
    {}

@pytest.mark.exercise("again")
def test_again(student):
    {}
""".format(TEST.format("student.slope"), TEST.format("student.again"))
JAX = "import jax, jax.numpy as jnp\n"
TORCH = "import torch\n"
# Each is the gradient of the sum of x to the POWER, which is right for 2.
ANSWERS = {
    "grad": JAX + "slope = jax.grad(lambda x: jnp.sum(x**POWER))",
    "jit": JAX + "@jax.jit\ndef slope(x):\n    return jax.vmap(jax.grad(lambda t: t**POWER))(x)",
    "random-key": JAX
    + "key = jax.random.key(0)\nnoise = 0 * jax.random.normal(key, (3,))\n"
    + "def slope(x):\n    return jax.jacrev(lambda x: jnp.sum(x**POWER))(x) + noise",
    "double-precision": "import os\nos.environ['JAX_ENABLE_X64'] = '1'\n"
    + JAX
    + "def slope(x):\n    return jax.grad(lambda x: jnp.sum(x**POWER + 1e-12))(x + 1e9 - jnp.array(1e9))",
    "backward": TORCH
    + "def slope(x):\n    t = torch.tensor(x, requires_grad=True)\n"
    + "    (t**POWER).sum().backward()\n    return t.grad",
    "threads": TORCH
    + "torch.set_num_threads(2)\ndef slope(x):\n    torch.ones(600, 600) @ torch.ones(600, 600)\n"
    + "    return torch.func.grad(lambda t: (t**POWER).sum())(torch.tensor(x)).numpy()",
    "loader": TORCH
    + "def slope(x):\n    loader = torch.utils.data.DataLoader(torch.tensor(x), 1, num_workers=2)\n"
    + "    return torch.cat([POWER * batch for batch in loader])",
    "optimizer": TORCH
    + "def slope(x):\n    w = torch.nn.Parameter(torch.tensor(x))\n    step = torch.optim.SGD([w], lr=1)\n"
    + "    (w**POWER).sum().backward()\n    step.step()\n    return x - w.detach().numpy()",
}


def work(code, classic, tried=False, imports=""):
    def test(name):
        return check(name, TEST.format(name) if classic else f"callable({name})")

    trial = [cell("slope(np.ones(3))")] if tried else []
    cells = cell("import numpy as np\n" + imports, "code", "setup", "locked"), answer("slope", code)
    rest = test("slope"), answer("again", "def again(x): return slope(x)"), test("again")
    return notebook(*cells, *trial, *rest, kernel="frameworks")


@pytest.mark.parametrize("imports", ["", JAX + TORCH], ids=["their own imports", "the course's"])
@pytest.mark.parametrize("classic", [True, False], ids=["classic", "hidden"])
def test_right_answers_earn_all_and_wrong_ones_nothing(tmp_path, classic, imports):
    source = work("def slope(x): return 2 * x", classic, imports=imports)
    course = Course.make(tmp_path, classic, source, HIDDEN, "c.Execute.timeout = 60\n")
    argv = [str(PYTHON), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    course.put("jupyter/kernels/frameworks/kernel.json", json.dumps({"argv": argv}))
    expected = {}
    for name, code in ANSWERS.items():
        if imports and "environ" in code:
            continue  # JAX is loaded by then, at home too
        for power, tried in ((2, False), (2, True), (3, False), (3, True)):
            student = f"{name}-{power}{'-tried' * tried}"
            course.submit(student, work(code.replace("POWER", str(power)), classic, tried, imports))
            expected[student] = dict.fromkeys(("slope", "again"), float(power == 2))
    course.autograde(env={"JUPYTER_PATH": str(tmp_path / "jupyter")})
    assert course.scores() == expected
