"""Every example, and every code block of the README and the docs, runs at a tiny size.

The blocks of a page run in order, in one folder. Python blocks share their names, and a YAML block
is a run's configuration. Of shell blocks, the `outpace` commands run, in this process.
"""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
import yaml

from outpace.driver import config_from_dict, simulate
from outpace.driver.cli import bundled
from outpace.driver.start import loading
from tests.driver.cases import outpace

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|yaml|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"(?:\S*(?:mpiexec|srun) -n \d+ )?(?:\S*/)?outpace (.*)")

#: Commands that install, build or test. The Makefile and CI run their like.
NOT_THE_MODEL = re.compile(r"(\w+=\S+ )*(\S*/)?(make|pip|pytest|git|cd|export|source|python3?) ")

#: The first line of blocks that show a part of a test file.
EXCERPTS = ("@savepoint(",)

#: What the pages call a configuration of the reader's own.
PLACEHOLDERS = ("CONFIG", "config.yaml")


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch, reference_root):
    """An empty folder but for the inputs, in which every run is small, short and on one backend."""
    checked = loading._checked

    def shrunk(draft, **options):
        config = checked(draft, **options)
        changes = {"backend": "auto", "orchestrate": False, "precision": 64, "threads": 1}
        if not config.initialization.is_restart:
            changes |= {"nx_tile": min(config.nx_tile, 8), "ny_tile": None, "layout": None}
        streams = {
            name: stream.model_copy(update={"every": config.dt_atmos})
            for name, stream in config.output.items()
        }
        length = min(config.days + config.hours + config.minutes + config.seconds, 1.0)
        changes |= dict.fromkeys(loading.LENGTH_KEYS, 0) | {
            "seconds": length and 2 * config.dt_atmos
        }
        return config.model_copy(update=changes | {"output": streams, "output_frequency": 1})

    monkeypatch.setattr(loading, "_checked", shrunk)
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    for name in ("examples", "benchmarks"):
        shutil.copytree(ROOT / name, name)
    for name in ("input.nml", "field_table"):
        shutil.copyfile(reference_root / "c12_moist" / name, name)
    for name in PLACEHOLDERS:
        Path(name).write_text("nx_tile: 8\nhours: 1\n")


def run_shell(text):
    for line in text.replace("\\\n", " ").splitlines():
        line = shlex.join(shlex.split(line, comments=True))
        line = line.replace("python -m outpace.driver.run", "outpace run")
        if match := COMMAND.fullmatch(line):
            if "--fortran" not in line:  # which needs the reader's own executable
                outpace(*shlex.split(match[1]))
        else:
            assert not line or NOT_THE_MODEL.match(f"{line} "), f"no test runs: {line}"


def run_python(text, names, number):
    """From a file, since GT4Py reads the source of a stencil."""
    path = Path(f"block_{number}.py").absolute()
    path.write_text(text)
    return runpy.run_path(str(path), names, "__main__")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_blocks_of_a_page(page):
    names = {}
    for number, (language, text) in enumerate(BLOCK.findall(page.read_text())):
        if language == "sh":
            run_shell(text)
        elif language == "yaml":
            config = config_from_dict({"nx_tile": 8, "hours": 1} | yaml.safe_load(text))
            assert simulate(config, overwrite=True)
        elif not text.startswith(EXCERPTS):
            names = run_python(text, names, number)


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.*")))
def test_an_example(name):
    assert name in outpace("examples")
    outpace("examples", name)
    text = Path(name).read_text()
    if name.endswith(".yaml"):
        commands = re.findall(r"^#   (outpace .*)", text, re.MULTILINE)
        assert commands[0] == f"outpace run {name}"
        run_shell("\n".join(commands))
        assert list(Path().glob("*.png"))
    elif name.endswith(".ipynb"):
        cells = [
            cell["source"] for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"
        ]
        assert run_python("\n".join(map("".join, cells)), {}, 0)["error"][-1] > 0
    else:
        runpy.run_path(name, run_name="__main__")


def test_copying_an_example_loses_no_edits():
    outpace("examples", "all", "--to", "my copies")
    assert len(list(Path("my copies").iterdir())) == len(list(bundled.FOLDER.glob("*.*")))
    Path("dry_wave.yaml").write_text("mine")
    assert "exists already" in outpace("examples", "dry_wave", status=2)
    assert Path("dry_wave.yaml").read_text() == "mine"
    assert "did you mean dry_wave?" in outpace("examples", "dry-wave", status=2)


def test_the_page_of_keys_is_up_to_date():
    generator = runpy.run_path(str(ROOT / "docs" / "write_keys.py"))
    assert generator["PAGE"].read_text() == generator["page"](), "run python docs/write_keys.py"
