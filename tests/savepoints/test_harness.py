"""The harness fails when it should."""

import numpy as np
import pytest

from outpace.dsl import CELLS
from tests.reference import allowed_error
from tests.savepoints.comparison import tolerance_of
from tests.savepoints.files import read_savepoint
from tests.savepoints.harness import Case, Tolerance, check


def stored_answer(given, name="pe"):
    """PE_Halo's own output, as a perfect routine would return it."""
    stored = read_savepoint(given.directory, "PE_Halo", "Out", 0)[name]
    return stored.on_patches(given.space.decomposition)


def judge(root, function, layout=None, **declaration):
    check(Case("PE_Halo", function, record=False, **declaration), 0, root, "numpy", layout)


def spoiled(change):
    def function(given):
        answer = stored_answer(given)
        answer[-1, 2, 7, 9] = change(answer[-1, 2, 7, 9])
        return {"pe": answer}

    return function


def test_the_right_answer_passes_on_any_layout(reference_root):
    judge(reference_root, lambda given: {"pe": stored_answer(given)}, (3, 2))


@pytest.mark.parametrize("change", [lambda value: value + 1e-7, lambda value: np.nan])
def test_one_wrong_halo_point_is_found_and_located(reference_root, change):
    with pytest.raises(AssertionError, match=r"(?s)pe: 1 of .*tile 6 .* i=0 j=5 k=10"):
        judge(reference_root, spoiled(change))


@pytest.mark.parametrize(
    "declaration",
    [
        {"tolerances": {"pe": Tolerance(1e-11, "spoiled on purpose")}},
        {"excluded_columns": ((5, 0, 5),)},
        {"halos": {"pe": 0}},
    ],
)
def test_a_declaration_can_excuse_a_point(reference_root, declaration):
    judge(reference_root, spoiled(lambda value: value + 1e-7), **declaration)


def test_neither_noise_nor_a_declaration_can_excuse_a_large_error(reference_root):
    with pytest.raises(ValueError, match="is above 1e-08"):
        Tolerance(1e-7, "a cause")
    flipped = Case("MapScalar_2d", stored_answer), "q", reference_root / "c12_moist", 3
    with pytest.raises(ValueError, match="own noise in q"):
        tolerance_of(*flipped)


@pytest.mark.parametrize(
    ("noise", "allowed"), [(0.0, 1e-13), (1e-10, 1e-8), (1e-4, 1e-3), (9e-3, 0.045)]
)
def test_the_allowed_error_grows_more_slowly_than_the_noise(noise, allowed):
    assert allowed_error(noise) == pytest.approx(allowed, rel=1e-12, abs=0)
    with pytest.raises(AssertionError, match="nothing to judge"):
        allowed_error(noise + 0.011)


def test_one_bit_that_depends_on_the_layout_fails(reference_root):
    def function(given):
        answer = stored_answer(given)
        if given.space.nx < 12:
            inner_halo = 0, 3 + given.space.nx, 4, 9
            answer[inner_halo] = np.nextafter(answer[inner_halo], 0.0)
        return {"pe": answer}

    with pytest.raises(AssertionError, match=r"layout \(3, 2\) differs"):
        judge(reference_root, function, (3, 2))


def test_a_patch_is_given_no_more_halo_than_the_tile_has(reference_root):
    def function(given):
        nx, ny = given.space.nx, given.space.ny
        defined = np.isfinite(given["pe"].data[..., 0]).sum(axis=(1, 2))
        assert (defined == nx * ny).all()
        assert np.isnan(given.blank(CELLS).data).all()
        return {"pe": stored_answer(given)}

    judge(reference_root, function, (3, 2))


def test_an_output_that_is_not_judged_fails(reference_root):
    with pytest.raises(AssertionError, match="neither returned nor listed"):
        judge(reference_root, lambda given: {})
    with pytest.raises(AssertionError, match="nothing is compared"):
        judge(reference_root, lambda given: {}, skipped={"pe": "a reason"})


def test_missing_data_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="PE_Halo"):
        judge(tmp_path, lambda given: {})
