// What the parts of the extension module share.
#pragma once

#include <akscan.h>
#include <nanobind/nanobind.h>

#include <unistd.h>

namespace nb = nanobind;

// Lets other threads run for as long as it lives.
class ReleasedGil {
    PyThreadState *state = PyEval_SaveThread();

  public:
    ReleasedGil() = default;
    ReleasedGil(const ReleasedGil &) = delete;

    // Before 3.14, a Python that is ending unwinds any daemon thread that asks for the GIL, and C++
    // aborts when that reaches a destructor. So the thread waits for the end, as it does since.
    ~ReleasedGil() {
        try {
            PyEval_RestoreThread(state);
        } catch (...) {
            for (;;) pause();
        }
    }
};

using without_gil = nb::call_guard<ReleasedGil>;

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
