// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>

namespace py = pybind11;
using namespace pybind11::literals;

void bind_algorithms(py::module_& module);
void bind_events(py::module_& module);
void bind_link(py::module_& module);
void bind_online(py::module_& module);
void bind_radio(py::module_& module);

using without_gil = py::call_guard<py::gil_scoped_release>;

template <class T>
using dense_array = py::array_t<T, py::array::c_style>;

template <class T, int Flags>
std::span<const T> view(const py::array_t<T, Flags>& array)
{
    return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T, int Flags>
std::span<T> mutable_view(py::array_t<T, Flags>& array)
{
    return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}
