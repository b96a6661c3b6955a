// Our arrays as the fields that GridTools takes.
#pragma once

#include <gridtools/common/array.hpp>
#include <gridtools/sid/simple_ptr_holder.hpp>
#include <gridtools/stencil/cartesian.hpp>
#include <gridtools/stencil/global_parameter.hpp>
#include <gridtools/stencil/positional.hpp>

#include "call.hpp"

namespace outpace {

namespace gt = gridtools;
namespace dim = gridtools::stencil::dim;

using unit = gt::integral_constant<gt::int_t, 1>;

// Fields with one type of strides have the same strides, so GridTools keeps one offset for them.
template <class T, class Strides>
struct Field {
    T* origin;
    Strides strides;

    friend gt::sid::host_device::simple_ptr_holder<T*> sid_get_origin(const Field& field) {
        return {field.origin};
    }
    friend Strides sid_get_strides(const Field& field) { return field.strides; }
};

template <class T, class Strides>
Strides sid_get_strides_kind(const Field<T, Strides>&);
template <class T, class Strides>
gt::int_t sid_get_ptr_diff(const Field<T, Strides>&);

template <class T, class Strides>
Field<T, Strides> field(T* origin, Strides strides) {
    return {origin, strides};
}

using ijk = gt::hymap::keys<dim::i, dim::j, dim::k>;
using ij = gt::hymap::keys<dim::i, dim::j>;
using gt::int_t;

inline auto volume_ifirst(const Frame& f) {
    return ijk::make_values(unit(), int_t(f.volume_j), int_t(f.volume_k));
}
inline auto surface_ifirst(const Frame& f) { return ij::make_values(unit(), int_t(f.surface_j)); }
inline auto volume_kfirst(const Frame& f) {
    return ijk::make_values(int_t(f.volume_i), int_t(f.volume_j), unit());
}
inline auto surface_kfirst(const Frame& f) { return ij::make_values(int_t(f.surface_i), unit()); }
inline auto column() { return gt::hymap::keys<dim::k>::make_values(unit()); }

}  // namespace outpace
