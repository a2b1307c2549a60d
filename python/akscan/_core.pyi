"""The compiled binding of akscan.h, whose source is in python/binding."""

from collections.abc import Callable, Sequence
from typing import Any

# The constants in module.cpp: those of akscan.h, without their AK_.
def __getattr__(name: str) -> int: ...

class CompileError(RuntimeError): ...

class Device:
    queue: int
    @staticmethod
    def open(name: str, /) -> Device: ...
    @staticmethod
    def adopt(backend: str, queue: int, /) -> Device: ...
    def get(self, key: str, /) -> str: ...
    def set(self, key: str, value: str, /) -> None: ...
    def sync(self) -> None: ...

class Memory:
    address: int
    def __init__(self, device: Device, size: int, /) -> None: ...

class Plan:
    workspace_bytes: int
    def get(self, key: str, /) -> str: ...

class Recipe:
    def __init__(self, steps: Sequence[object], result: object, /) -> None: ...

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
    is_writable: bool
    address: int
    code_and_bits: tuple[int, int]
    shape: list[int]
    strides: list[int]
    def __init__(self, capsule: object, /) -> None: ...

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
