"""Counts what the untuned kernels do on an H100, beside CUB's, from their machine code. Needs no GPU.

usage: counts.py AKTUNE [ROW...]      with nvcc under $CUDA_HOME, and cuobjdump and nvdisasm on $PATH

Instructions are those of one thread on a full, aligned tile: the path through the kernel that moves the
most bytes for the fewest instructions, taking each loop once. Waiting is not counted.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Of one streaming multiprocessor.
REGISTERS, THREADS, BLOCKS, SHARED_BYTES, RESERVED_BYTES = (
    65536,
    2048,
    32,
    228 << 10,
    1024,
)

# For each row: aktune's options, CUB's function in cub_peer.cu, and an element's bytes in and out.
ROWS = {
    "sum/f32": ("--type f32", "inclusive<float,float>", 4, 4),
    "sum/i64": ("--type i64", "inclusive<int64_t,int64_t>", 8, 8),
    "sum/i8": ("--type i8", "inclusive<int8_t,int8_t>", 1, 1),
    "sum/f16": ("--type f16", "inclusive<Half,Half>", 2, 2),
    "widening": ("--type i32 --out-type i64", "inclusive<int32_t,int64_t>", 4, 8),
    "map": ("--type i32 --map x*x", "squares<int32_t>", 4, 4),
    "reduce": ("--type f32 --operation reduce", "sum<float>", 4, 0),
    "findall": ("--type u8 --operation findall", "findall<uint8_t>", 1, 0),
}


@dataclass
class Kernel:
    code: list[tuple[int, str, str]]  # Address, predicate, instruction.
    registers: int
    shared_bytes: int
    threads: int


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def assemble(source: Path, folder: str, *options: str) -> list[Kernel]:
    nvcc = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin/nvcc")
    output_of(nvcc, "-O3", "-std=c++17", "-arch=sm_90", "-w", "--keep", "--keep-dir", folder,
              "-cubin", *options, source, "-o", Path(folder, "code.cubin"))  # fmt: skip
    ptx = next(Path(folder).glob("*.ptx")).read_text()
    usage = output_of("cuobjdump", "-res-usage", Path(folder, "code.cubin"))
    kernels = []
    for text in output_of("cuobjdump", "-sass", Path(folder, "code.cubin")).split(
        "Function : "
    )[1:]:
        name = re.escape(text.split()[0])
        lines = re.findall(r"/\*([0-9a-f]{4,})\*/ +(@!?U?P\d )?([^;]+);", text)
        used = re.search(name + r":\s+REG:(\d+).*?SHARED:(\d+)", usage)
        bound = re.search(r"\.entry " + name + r"\([^{]*?\.maxntid (\d+)", ptx)
        if used and bound:
            code = [(int(at, 16), guard, what) for at, guard, what in lines]
            kernels.append(Kernel(code, int(used[1]), int(used[2]), int(bound[1])))
    return kernels


def width_of(instruction: str, kinds: str) -> int:
    """The bytes that one of these kinds of access moves for a thread, unless it is of a status word."""
    opcode = instruction.split()[0]
    if not re.match(f"({kinds})(\\.|$)", opcode) or "STRONG" in opcode:
        return 0
    bits = re.search(r"\.[US]?(8|16|64|128)(\.|$)", opcode)
    return int(bits[1]) // 8 if bits else 4


def busiest_path(kernel: Kernel) -> list[tuple[str, str]]:
    """Branches only go forward once loops are taken once, so one backward sweep finds it."""
    best: dict[int, tuple[float, list[tuple[str, str]]]] = {}
    following: tuple[float, list[tuple[str, str]]] = (0, [])
    for address, guard, what in reversed(kernel.code):
        target = re.match(r"BRA\S* (.*, )?0x(\w+)", what)
        ways = [following]
        if target and int(target[2], 16) > address:
            ways = [
                best[int(target[2], 16)],
                *(ways if guard or target[1] or "DIV" in what else []),
            ]
        elif what.startswith("EXIT") or (target and not guard and not target[1]):
            ways = [(0, []), *(ways if guard else [])]
        score, rest = max(ways, key=lambda way: way[0])
        moved = (
            0
            if guard
            else width_of(what, "LDG|STG|LDS|STS|LDGSTS")
            + 1000 * what.startswith("UBLKCP")
        )
        best[address] = following = (score + moved - 0.3, [(guard, what), *rest])
    return following[1]


def rank_by_loads(path: list[tuple[str, str]]) -> tuple[int, int]:
    """Of a call's kernels, the one that reads the array has the widest loads, and the most."""
    widths = [
        width_of(what, "LDG|LDGSTS") + 1000 * ("UBLKCP" in what) for _, what in path
    ]
    return max(widths), sum(widths)


def describe(
    kernels: list[Kernel], bytes_in: int, bytes_out: int, settings: dict[str, str]
) -> str:
    paths = [(busiest_path(each), each) for each in kernels]
    path, kernel = max(paths, key=lambda pair: rank_by_loads(pair[0]))
    loads = [width_of(what, "LDG|LDGSTS") for guard, what in path if not guard]
    stores = [width_of(what, "STG") for guard, what in path if not guard]
    in_bulk = any("UBLKCP" in what for _, what in path)
    items = int(settings.get("items_per_thread", sum(loads) // bytes_in))
    shared = (
        max(kernel.shared_bytes, int(settings.get("shared_bytes", 0))) + RESERVED_BYTES
    )
    warp_registers = -(-kernel.registers // 8) * 8 * 32
    blocks = min(BLOCKS, THREADS // kernel.threads, SHARED_BYTES // shared,
                 REGISTERS // warp_registers * 32 // kernel.threads)  # fmt: skip
    widths = (
        "bulk" if in_bulk else f"{max(loads)} / {max(stores) if bytes_out else '-'}"
    )
    return (
        f"{kernel.threads} x {items} | {len(path) / items / (bytes_in + bytes_out):.2f} | {kernel.registers} | "
        f"{100 * blocks * kernel.threads // THREADS}% | {blocks * kernel.threads * items * bytes_in >> 10} | {widths}"
    )


def count_row(aktune: str, name: str) -> str:
    options, function, bytes_in, bytes_out = ROWS[name]
    emitted = json.loads(
        output_of(
            aktune,
            "emit",
            "--json",
            "--target",
            "cuda:sm_90",
            "--shape",
            "2^28",
            *options.split(),
        )
    )
    settings = dict(word.split("=") for word in emitted["algorithm"].split()[1:])
    settings["shared_bytes"] = emitted["shared_bytes"]
    with (
        tempfile.TemporaryDirectory() as our_folder,
        tempfile.TemporaryDirectory() as cub_folder,
    ):
        source = Path(our_folder, "ours.cu")
        source.write_text(emitted["source"])
        ours = assemble(source, our_folder, "--fmad=false")
        only = "-DONLY=" + function.replace(",", "\\,")
        theirs = assemble(Path(__file__).with_name("cub_peer.cu"), cub_folder, only)
    return (
        f"| {name} | akscan | {describe(ours, bytes_in, bytes_out, settings)} |\n"
        f"| | CUB | {describe(theirs, bytes_in, bytes_out, {})} |"
    )


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(ROWS):
        sys.exit(f"{__doc__}\nThe rows are {', '.join(ROWS)}.")
    print(
        "| Row | | Tile | Instructions a byte | Registers | Occupancy | KiB in flight | Bytes a load / store |"
    )
    print("|---" * 8 + "|")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for row in pool.map(
            lambda name: count_row(sys.argv[1], name), sys.argv[2:] or ROWS
        ):
            print(row, flush=True)


if __name__ == "__main__":
    main()
