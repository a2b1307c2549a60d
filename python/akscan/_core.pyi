"""The compiled binding of akscan.h, whose source is in python/binding."""

from collections.abc import Callable, Sequence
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
MAX_RANK: int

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

class Plan:
    @property
    def workspace_bytes(self) -> int: ...
    def get(self, key: str, /) -> str: ...

class Recipe:
    def __init__(self, steps: Sequence[tuple[Any, ...]], result: tuple[Any, ...], /) -> None: ...

class Parameters:
    def __init__(
        self,
        names_and_kinds: Sequence[tuple[str, str]],
        readers: dict[type, Callable[[Any, str, bool], Any]],
        read: Callable[[Any, str], Any],
        key_of_option: Callable[[Any], Any],
        learn: Callable[[Any, Any, list[Any], int], Recipe],
        /,
    ) -> None: ...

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
def replay(
    parameters: Parameters, recipes: dict[Any, Recipe], arguments: tuple[Any, ...], /
) -> Any: ...
def prefer_huge_pages(address: int, size: int, /) -> None: ...
def copy_bytes(
    to_device: Device, to: int, from_device: Device, source: int, count: int, /
) -> None: ...
def lend(
    owner: object,
    address: int,
    shape: Sequence[int],
    code_and_bits: tuple[int, int],
    device: tuple[int, int],
    /,
) -> Any: ...
