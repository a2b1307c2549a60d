# The compiled parts of the Python package, which pip builds through pyproject.toml.
include(CheckLanguage)
check_language(CXX)
find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})
if(NOT CMAKE_CXX_COMPILER OR NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs a C++ compiler and Python's headers. To install them:\n"
    "  apt install g++ python3-dev\n"
    "  dnf install gcc-c++ python3-devel")
endif()
enable_language(CXX)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
                    binding/devices.cpp binding/module.cpp binding/recipe.cpp
                    binding/signature.cpp binding/slot.cpp)
set_target_properties(_core PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(_core PRIVATE -Wall -Wextra -Wshadow)
target_link_libraries(_core PRIVATE akscan_static Python::NumPy)
# This copy of the library stays apart from any libakscan.so in the process.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS _core aktune DESTINATION akscan COMPONENT python)
