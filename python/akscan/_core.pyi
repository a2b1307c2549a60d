"""The compiled binding of akscan.h, whose source is in python/binding."""

from collections.abc import Sequence
from typing import Any

VERSION: int
NONE: int
BOOL: int
I8: int
I16: int
I32: int
I64: int
U8: int
U16: int
U32: int
U64: int
F16: int
BF16: int
F32: int
F64: int
C64: int
C128: int
ADD: int
MUL: int
MIN: int
MAX: int
AND: int
OR: int
XOR: int
LOGADDEXP: int
LAST: int
ASCENDING: int
DESCENDING: int
OP_COMMUTATIVE: int
OP_EXACT: int
EXCLUSIVE: int
REVERSE: int
SKIP_NAN: int
UNSTABLE: int
INTEGER_MAP: int
INTEGER_STORE: int
SCAN: int
REDUCE: int
FINDALL: int
LOOP: int
RECURRENCE: int
REDUCE_BY_KEY: int
SORT: int

class CompileError(RuntimeError): ...

class Device:
    @staticmethod
    def open(name: str, /) -> Device: ...
    @staticmethod
    def adopt(backend: str, queue: int, /) -> Device: ...
    @property
    def queue(self) -> int: ...
    def get(self, key: str, /) -> str: ...
    def set(self, key: str, value: str, /) -> None: ...
    def sync(self) -> None: ...

class Memory:
    def __init__(self, device: Device, size: int, /) -> None: ...
    @property
    def address(self) -> int: ...

class Array:
    def __init__(
        self,
        device: Device,
        address: int,
        offset: int,
        type: int,
        shape: Sequence[int],
        strides: Sequence[int],
        /,
    ) -> None: ...

class Arguments:
    flags: int
    axis_mask: int
    acctype: int
    algorithm: str | None
    map: str | None
    store: str | None
    dst: Array | None
    src: Array
    init: Array
    neutral: Array
    heads: Array
    keys: Array
    offsets: Array
    carry_in: Array
    carry_out: Array
    workspace: Array
    indices: Array
    keys_out: Array
    extra: list[Array]
    columns: list[Array]
    columns_out: list[Array]

class Plan:
    def __init__(self, operation: int, op: int, arguments: Arguments, /) -> None: ...
    @property
    def workspace_bytes(self) -> int: ...
    def get(self, key: str, /) -> str: ...
    def run(self, arguments: Arguments, queue: int, /) -> None: ...

class Borrowed:
    def __init__(self, capsule: object, /) -> None: ...
    @property
    def is_writable(self) -> bool: ...
    @property
    def address(self) -> int: ...
    @property
    def code_and_bits(self) -> tuple[int, int]: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def strides(self) -> list[int]: ...

def define_type(name: str, source: str, size: int, alignment: int, /) -> int: ...
def define_op(body: str, helpers: str, traits: int, /) -> int: ...
def define_step(statements: str, helpers: str, /) -> int: ...
def define_order(less: str, helpers: str, /) -> int: ...
def scan_buffers(
    out: object, out_type: int, x: object, x_type: int, op: int, axis: int, flags: int, /
) -> bool: ...
def address_of(array: object, /) -> int: ...
def prefer_huge_pages(address: int, size: int, /) -> None: ...
def copy(dst: Array, src: Array, /) -> None: ...
def lend(
    owner: object,
    address: int,
    shape: Sequence[int],
    code_and_bits: tuple[int, int],
    device: tuple[int, int],
    /,
) -> Any: ...
