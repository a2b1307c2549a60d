"""Prints 1 3 6 10 through ctypes; the argument is the path of libakscan.so."""

import ctypes
import sys
from ctypes import byref, c_int32, c_int64, c_uint64, c_void_p

AK_I32, AK_ADD = 4, 256


class Array(ctypes.Structure):
    _fields_ = (
        ("device", c_void_p),
        ("data", c_void_p),
        ("offset", c_int64),
        ("type", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
        ("reserved", c_uint64),
    )


akscan = ctypes.CDLL(sys.argv[1])
akscan.ak_vector.restype = Array
akscan.ak_error.restype = ctypes.c_char_p

numbers = (c_int32 * 4)(1, 2, 3, 4)
array = akscan.ak_vector(None, AK_I32, numbers, c_int64(4))
if akscan.ak_scan(byref(array), byref(array), AK_ADD, None):
    sys.exit(akscan.ak_error().decode())
print(*numbers)
