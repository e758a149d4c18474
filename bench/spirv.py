"""Makes large modules from the benchmark's one kernel."""

import struct
from pathlib import Path

from .cases import Module

KERNEL_NAME = "scale"
# As SYCL names a lambda in a function template, here with a number among its arguments.
SYCL_NAME = (
    "_ZTSZZN7physics6solver4stepILi{}ENS_5FieldIfLi3ESt5tupleIJNS_4AxisILi0EEENS4_ILi1EEENS4_ILi2EEEEEEEEEv"
    "RN4sycl3_V15queueERT0_ENKUlRNSB_7handlerEE_clESH_EUlNSB_7nd_itemILi3EEEE_"
)
BYTES_PER_MB = 1_000_000
WORD = struct.Struct("<I")
# An instruction starts with its opcode, and its length in words.
INSTRUCTION = struct.Struct("<HH")
HEADER_WORDS = 5
OP_NAME = 5


def source(kernel: str, module: Module) -> str:
    if module.kernels:
        return "".join(kernel.replace(KERNEL_NAME, SYCL_NAME.format(number)) for number in module.kernels)
    if module.megabytes:
        # The SPIR-V has one word for all the zeros, and the native code has each.
        table = f"constant struct {{ char first, rest[{module.megabytes * BYTES_PER_MB}]; }} table = {{1}};\n"
        return table + kernel.replace("* factor", "* factor + table.rest[count]")
    return kernel


def pad(path: Path, megabytes: int) -> None:
    """Repeats an `OpName`. A reader steps through those as through code, which would compile far slower."""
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
