"""The pages and examples of every release still run.

Those that today's manual still holds are left to tests/test_docs.py.
"""

import shutil
from pathlib import Path

import pytest

from tests.manual import BLOCK, ROOT, lay_out_inputs, run_example, run_page, shrink_runs
from tests.releases.released import FOLDER, RELEASES, manual_of, not_in_history, skipped


def programs_in(path, text):
    if path.endswith(".md"):
        return BLOCK.findall(text)
    return [text] if path.startswith("examples/") else []


def has_changed(path, text):
    today = (ROOT / path).read_text(encoding="utf-8") if (ROOT / path).exists() else ""
    return not set(programs_in(path, text)) <= set(programs_in(path, today))


def changed_programs():
    """Each text once, though several releases may share it."""
    found = {}
    for release in RELEASES:
        if (manual := manual_of(release)) is None:
            found[release] = skipped(not_in_history(release), 2)
            continue
        for path, text in manual.items():
            if has_changed(path, text):
                found[path, text] = pytest.param(release, path, id=f"{release.name}-{path}")
    reason = "no program has changed" if RELEASES else f"there is no release in {FOLDER}"
    return list(found.values()) or [skipped(reason, 2)]


@pytest.mark.parametrize(("release", "path"), changed_programs())
def test_a_released_program_still_runs(release, path, tmp_path, tmp_path_factory, monkeypatch):
    checkout = tmp_path_factory.mktemp("release")
    for name, text in manual_of(release).items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    shrink_runs(monkeypatch)
    lay_out_inputs(checkout)
    if path.endswith(".md"):
        run_page(manual_of(release)[path])
    else:
        run_example(Path(shutil.copy(path, ".")).name)
