import copy

import numpy as np
import pytest
import xarray as xr

import outpace.util as util
from outpace.util import Quantity


@pytest.fixture
def quantity():
    return Quantity(np.arange(56.0).reshape(7, 8), ["y", "x"], "m", origin=(2, 2), extent=(3, 4))


@pytest.mark.parametrize(
    ("view", "index", "stored"),
    [
        (None, np.s_[:], np.s_[2:5, 2:6]),
        (None, np.s_[-1, -1], np.s_[1, 1]),
        (None, [3, 4], np.s_[5, 6]),
        (None, np.s_[-2:1], np.s_[0:3, 2:6]),
        (None, np.s_[..., 1], np.s_[2:5, 3]),
        ("southwest", np.s_[-2:0, -1], np.s_[0:2, 1]),
        ("southeast", np.s_[-1, 0:2], np.s_[1, 6:8]),
        ("northwest", np.s_[0, -1], np.s_[5, 1]),
        ("northeast", np.s_[-1:, -2:], np.s_[4:5, 4:6]),
        ("interior", np.s_[-1:1, -1:1], np.s_[1:6, 1:7]),
        ("interior", np.s_[1:-1], np.s_[3:4, 2:6]),
    ],
)
def test_views_read_and_write_the_same_points(quantity, view, index, stored):
    view = getattr(quantity.view, view) if view else quantity.view
    expected = quantity.data.copy()
    np.testing.assert_array_equal(view[index], expected[stored], strict=True)
    view[index] = expected[stored] = -1.0
    np.testing.assert_array_equal(quantity.data, expected)


def test_too_many_indices(quantity):
    with pytest.raises(IndexError, match="3 indices"):
        quantity.view[0, 0, 0]


def test_a_scalar_has_a_view():
    scalar = Quantity(5.0, [], "")
    scalar.view[:] += 1
    assert scalar.data_array.item() == 6.0


def test_data_array_shares_the_compute_domain(quantity):
    quantity.data_array.values[:] = 0.0
    assert (quantity.data == 0).sum() == 12 + 1
    assert quantity.data_array.dims == ("y", "x")


def test_from_data_array_keeps_only_units():
    array = xr.DataArray([1, 2], dims="z", attrs={"units": "m", "long_name": "height"})
    assert Quantity.from_data_array(array).attrs == {"units": "m"}
    with pytest.raises(ValueError, match="units"):
        Quantity.from_data_array(array.drop_attrs())


def test_attrs_can_be_set(quantity):
    quantity.attrs = {"long_name": "height"}
    quantity.attrs["a"] = 1
    quantity._attrs.update(b=2)
    expected = {"long_name": "height", "units": "m", "a": 1, "b": 2}
    assert quantity.transpose(["x", "y"]).data_array.attrs == expected
    quantity.attrs = {"units": "km"}
    assert quantity.units == quantity.metadata.units == "km"


def test_transpose_with_alternatives(quantity):
    turned = quantity.transpose([util.X_DIMS, util.Y_DIMS])
    assert (turned.dims, turned.extent) == (("x", "y"), (4, 3))
    np.testing.assert_array_equal(turned.sel(x=1), quantity.sel(x=1))


@pytest.mark.parametrize("dims", [["x"], ["x", "x"], ["x", "z"], [("x", "y"), "y"]])
def test_transpose_needs_each_dimension_once(quantity, dims):
    with pytest.raises(ValueError, match="dimensions"):
        quantity.transpose(dims)


@pytest.mark.parametrize("bad", [{"dims": ["x"]}, {"origin": (0,)}, {"extent": (1, 1, 1)}])
def test_metadata_must_fit_the_data(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Quantity(np.zeros((2, 2)), **{"dims": ["x", "y"], "units": "", **bad})


def test_a_patch_shares_memory_and_a_deep_copy_does_not():
    whole = Quantity(np.zeros((2, 5)), [util.PATCH_DIM, "x"], "m", origin=(0, 1), extent=(2, 3))
    whole.patch(1).view[:] = 1.0
    copy.deepcopy(whole).view[:] = 2.0
    assert whole.data.tolist() == [[0, 0, 0, 0, 0], [0, 1, 1, 1, 0]]


def test_factory_pads_centres_like_interfaces():
    namelist = {"fv_core_nml": {"npx": 13, "npy": 13, "npz": 5, "layout": [3, 2]}}
    factory = util.QuantityFactory.from_backend(
        util.SubtileGridSizer.from_namelist(namelist), "numpy"
    )
    factory.set_extra_dim_lengths(tracer=2)
    ones = factory.ones(["x", "y_interface", "z", "tracer"], "m", dtype=np.float32)
    assert (ones.shape, ones.origin, ones.extent) == ((11, 13, 6, 2), (3, 3, 0, 0), (4, 7, 5, 2))
    assert ones.data.sum() == ones.data.size and ones.data.dtype == np.float32
    assert factory.get_quantity_halo_spec(ones.dims, dtype=np.float32) == ones.halo_spec(3)
    assert factory.from_array(np.ones(4), ["x"], "").data.sum() == 4
    assert factory.from_array(np.ones(11), ["x"], "").data.sum() == 11
    with pytest.raises(ValueError, match="fits neither"):
        factory.from_array(np.ones(5), ["x"], "")


def test_editing_the_metadata_edits_the_quantity_but_a_copy_is_its_own():
    quantity = Quantity(np.arange(5.0), ["x"], "m")
    quantity.attrs["long_name"] = "depth"
    quantity.metadata.units = "km"
    quantity.metadata.origin, quantity.metadata.extent = [1], [3]
    assert quantity.data_array.attrs == {"units": "km", "long_name": "depth"}
    assert quantity.values.tolist() == [1.0, 2.0, 3.0]
    twin = copy.deepcopy(quantity.metadata)
    assert twin == quantity.metadata
    twin.units = "ft"
    assert quantity.units == "km"
    with pytest.raises(AttributeError, match="dtype of a Quantity cannot be set"):
        quantity.metadata.dtype = np.float32
