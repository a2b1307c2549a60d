// What the parts of the extension module share.
#pragma once

#include <akscan.h>
#include <nanobind/nanobind.h>

namespace nb = nanobind;
using without_gil = nb::call_guard<nb::gil_scoped_release>;

// Owns an ak_device. The host's handle is null.
struct Device {
    ak_device *handle = nullptr;

    Device() = default;
    Device(const Device &) = delete;
    ~Device() {
        ak_device_close(handle);
    }
};

// Throws what Python will see as the exception for that status, with the library's message.
void check(ak_status status);

void bind_calls(nb::module_ &module);
void bind_devices(nb::module_ &module);
void bind_dlpack(nb::module_ &module);
