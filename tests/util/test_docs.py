import re
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs" / "util.md").read_text()


@pytest.mark.parametrize("number", [0, 1])
def test_the_examples_hold(number):
    example = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[number]
    assert "\nassert " in example
    exec(example, {})
