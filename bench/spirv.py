"""Makes large modules from the benchmark's one kernel."""

import struct
from pathlib import Path

from .cases import Module

KERNEL_NAME = "scale"
BYTES_PER_MB = 1_000_000
WORD = struct.Struct("<I")
# An instruction starts with its opcode, and its length in words.
INSTRUCTION = struct.Struct("<HH")
HEADER_WORDS = 5
OP_NAME = 5


def source(kernel: str, module: Module) -> str:
    if module.kernels:
        return "".join(kernel.replace(KERNEL_NAME, f"{KERNEL_NAME}{number}") for number in module.kernels)
    if module.megabytes:
        # The SPIR-V has one word for all the zeros, and the native code has each.
        table = f"constant struct {{ char first, rest[{module.megabytes * BYTES_PER_MB}]; }} table = {{1}};\n"
        return table + kernel.replace("* factor", "* factor + table.rest[count]")
    return kernel


def pad(path: Path, megabytes: int) -> None:
    """Repeats an `OpName`. A reader must step through each, as it does through code, which compiles far slower."""
    code = path.read_bytes()
    start = HEADER_WORDS * WORD.size
    while True:
        opcode, words = INSTRUCTION.unpack_from(code, start)
        end = start + words * WORD.size
        if opcode == OP_NAME:
            break
        start = end
    with path.open("wb") as file:
        file.write(code[:start])
        for _ in range(megabytes):
            file.write(code[start:end] * (BYTES_PER_MB // (end - start)))
        file.write(code[start:])
