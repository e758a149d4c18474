"""What is measured, and the targets. Data only."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class Variant(StrEnum):
    """A way to run a case's program."""

    UNTRACED = "untraced"
    ZETRACE = "zetrace"
    CALLBACKS = "callbacks"
    FLOOR = "floor"
    UNITRACE = "unitrace"
    PTI = "PTI"
    LTTNG = "LTTng"
    TRACING_CHROME = "tracing-chrome"


BASELINES = (Variant.PTI, Variant.LTTNG, Variant.TRACING_CHROME)


class Mode(Enum):
    """What the zetrace variant does. Each mode but OFF is checked for a complete recording."""

    DEFAULT = auto()
    # For figures that are taken before the exit, where a trace would only fill the disk.
    NO_EXPORT = auto()
    # Activated, without ZE_ENABLE_LAYERS.
    OFF = auto()
    # The calls that are measured are paused or excluded, so they must be missing from the recording.
    HIDDEN = auto()
    # As NO_EXPORT, and then the commands that read the recording are timed.
    READ = auto()
    # As NO_EXPORT, and then the recording is compared with those of changed runs.
    DIFF = auto()
    # As NO_EXPORT, and then every command is timed, for this input and for a tenth of it.
    WIDE = auto()


@dataclass(frozen=True)
class Target:
    """A bound on zetrace's figure: a plain number, or a multiple of another variant's figure."""

    bound: float
    of: Variant | None = None
    at_least: bool = False
    # What to go for once the target is met. Missing it does not fail the run.
    goal: bool = False


@dataclass(frozen=True)
class Figure:
    """A row of the table. `metric` is a key of a sample."""

    metric: str
    label: str
    targets: tuple[Target, ...] = ()


@dataclass(frozen=True)
class Module:
    """An argument that stands for a SPIR-V file. By default it has one small kernel."""

    # The numbers that the names of its kernels have.
    kernels: range | None = None
    # The size of the SPIR-V, and of the native code.
    megabytes: int = 0


@dataclass(frozen=True)
class Case:
    name: str
    about: str
    program: str
    arguments: tuple[str | int | Module, ...]
    figures: tuple[Figure, ...]
    variants: tuple[Variant, ...] = tuple(Variant)
    mode: Mode = Mode.DEFAULT
    rounds: int = 5
    environment: tuple[tuple[str, str], ...] = ()
    # A round takes the least of so many runs of each variant.
    best_of: int = 1
    # Whether each timed run writes hundreds of megabytes, and so needs memory that was in use just before.
    warms_memory: bool = False
    # If set, a round's processes live side by side and take so many turns each.
    turns: int = 0
    # A shorter run, since tracing-chrome takes a kilobyte of memory for each call.
    baseline_arguments: tuple[str | int | Module, ...] = ()


DPNP = "dpnp_loop.py"
ECHO = "shims"
SPIRV = Module()
ALONE = (Variant.ZETRACE,)
PAIR = (Variant.UNTRACED, Variant.ZETRACE)
TRACERS = (*PAIR, Variant.UNITRACE)
# As on hardware, a launch then makes no system call. It stays off elsewhere: it makes the simulated GPU poll,
# which takes a core from two threads, and it slows dpnp on the rig about twentyfold.
DIRECT_SUBMISSION = (("EnableDirectSubmission", "1"),)

QUARTER_OF_UNITRACE = Target(0.25, Variant.UNITRACE)
BYTES = Figure("bytes_a_call", "recording, bytes a call")
PEAK = Figure("peak_mb", "peak memory, MB", (Target(32), Target(8, goal=True)))
FUNCTIONS = {"query": "zeEventQueryStatus on two signalled events", "argument": "zeKernelSetArgumentValue"}
ADAPTERS = {"v1": "0", "v2": "1"}


def cheap_call(function: str, threads: int) -> Case:
    targets = (QUARTER_OF_UNITRACE, Target(0.75, Variant.CALLBACKS), Target(1.4, Variant.FLOOR, goal=True))
    return Case(
        f"call-{function}-{threads}",
        f"{FUNCTIONS[function]}, {'one thread' if threads == 1 else f'{threads} threads'}",
        "calls",
        (SPIRV, function, threads, 1_000_000, 200_000),
        (
            Figure("wall_ns", "ns a call", targets),
            Figure("cpu_ns", "CPU ns a call"),
            Figure("tail_ns", "99.9th percentile, ns"),
            BYTES,
        ),
        mode=Mode.NO_EXPORT,
        baseline_arguments=(SPIRV, function, threads, 100_000, 20_000),
    )


def hidden_call(name: str, *environment: tuple[str, str]) -> Case:
    return Case(
        f"call-{name}",
        f"{FUNCTIONS['query']}, {name}",
        "calls",
        (SPIRV, "query", 1, 5_000_000),
        (Figure("wall_ns", "ns a call", (Target(5),)),),
        variants=PAIR,
        mode=Mode.HIDDEN,
        rounds=9,
        environment=environment,
    )


def launch(name: str, about: str, *style: str) -> Case:
    return Case(
        name,
        about,
        "launches",
        (SPIRV, *style, 20_000),
        (
            Figure("wall_ns", "ns a launch", (QUARTER_OF_UNITRACE, Target(1.3, Variant.FLOOR, goal=True))),
            Figure("cpu_ns", "CPU ns a launch"),
            Figure("added_calls", "driver calls added to a launch"),
        ),
        variants=(*TRACERS, Variant.CALLBACKS, Variant.FLOOR, Variant.PTI),
        environment=DIRECT_SUBMISSION,
        baseline_arguments=(SPIRV, *style, 5_000),
    )


def whole_process(function: str) -> Case:
    return Case(
        f"process-{function}",
        f"the whole process with its Chrome trace: 2 million of {FUNCTIONS[function]}",
        "calls",
        (SPIRV, function, 1, 2_000_000),
        (
            Figure("process_ms", "ms", (QUARTER_OF_UNITRACE, Target(0.15, Variant.UNITRACE, goal=True))),
            Figure("process_cpu_ms", "CPU ms"),
            PEAK,
        ),
        variants=(*TRACERS, Variant.CALLBACKS),
        rounds=7,
        warms_memory=True,
    )


def dpnp_loop(adapter: str) -> Case:
    targets = (Target(0.33, Variant.UNITRACE), Target(0.02, Variant.UNTRACED, goal=True))
    return Case(
        f"dpnp-{adapter}",
        f"a dpnp loop of small kernels on SYCL's {adapter} adapter",
        DPNP,
        ("turns",),
        (
            Figure("wall_ns", "ns a kernel", targets),
            Figure("cpu_ns", "CPU ns a kernel"),
            Figure("added_calls", "driver calls added to a launch"),
        ),
        variants=TRACERS,
        environment=(("SYCL_UR_USE_LEVEL_ZERO_V2", ADAPTERS[adapter]), ("PYTHONHASHSEED", "0")),
        turns=50,
    )


def dpnp_size(adapter: str) -> Case:
    return Case(
        f"size-dpnp-{adapter}",
        f"100,000 kernels of the dpnp loop on the {adapter} adapter",
        DPNP,
        (100_000,),
        (Figure(BYTES.metric, BYTES.label, (Target(12), Target(6, goal=True))),),
        variants=ALONE,
        rounds=1,
        environment=dpnp_loop(adapter).environment,
    )


def start_up(name: str, about: str, work: str, mode: Mode, bound_ms: float) -> Case:
    figures = (Figure("process_ms", "ms", (Target(bound_ms),)), Figure("process_cpu_ms", "CPU ms"))
    variants = TRACERS if mode is Mode.DEFAULT else PAIR
    return Case(name, about, "start", (work,), figures, variants, mode, rounds=7, best_of=15)


def reading(name: str, about: str, program: str, *arguments: str | int) -> Case:
    figures = (
        Figure("export_rate", "`export`, million calls a second", (Target(8, at_least=True),)),
        Figure("log_rate", "`log`, million calls a second"),
        Figure("summary_rate", "`summary`, million calls a second"),
        Figure("summary_cpu_rate", "`summary`, million calls a CPU second", (Target(30, at_least=True),)),
    )
    return Case(name, about, program, (SPIRV, *arguments), figures, ALONE, Mode.READ, 3)


DIFF = Case(
    "diff",
    "two recordings of 10 million calls, six to a launch; one launch differs, or all are in another order",
    "launches",
    (SPIRV, "in-order", "set", "none", 1_666_000),
    (
        Figure("diff_s", "one change, s", (Target(3),)),
        Figure("diff_cpu_s", "one change, CPU s"),
        Figure("diff_mb", "one change, peak memory, MB", (Target(1000),)),
        Figure("gnu_share", "one change, time as a share of GNU diff's on the logs", (Target(1),)),
        Figure("unrelated_s", "unrelated, s", (Target(20),)),
    ),
    ALONE,
    Mode.DIFF,
    1,
    DIRECT_SUBMISSION,
)

CASES = (
    *(cheap_call(function, threads) for function in FUNCTIONS for threads in (1, 2)),
    hidden_call("paused", ("ZETRACE_PAUSED", "1")),
    hidden_call("excluded", ("ZETRACE_EXCLUDE", "zeEventQuery*")),
    launch("launch-in-order", "six calls, in order, no event", "in-order", "set", "none"),
    launch("launch-out-of-order", "six calls, out of order, no event", "out-of-order", "set", "none"),
    launch("launch-pool-in-order", "six calls, in order, pool event, host reset", "in-order", "set", "pool"),
    launch("launch-v1", "six calls, out of order, pool event, host reset", "out-of-order", "set", "pool"),
    launch("launch-v2", "one WithArguments call, counter-based event", "in-order", "with", "counter"),
    launch("replay-v1", "a regular list of 100 launches, on a queue", "replay-on-queue", "set", "none"),
    launch("replay-v2", "a regular list of 100, on an immediate list", "replay-on-list", "with", "none"),
    *map(whole_process, FUNCTIONS),
    *map(dpnp_loop, ADAPTERS),
    Case(
        "memory-calls",
        f"20 million of {FUNCTIONS['query']}",
        "calls",
        (SPIRV, "query", 1, 20_000_000),
        (PEAK, BYTES),
        variants=PAIR,
        rounds=1,
    ),
    Case(
        "memory-launches",
        "a million launches of one call on one immediate list, with the Chrome trace",
        "launches",
        (SPIRV, "in-order", "once", "none", 1_000_000),
        (PEAK, BYTES),
        variants=PAIR,
        rounds=1,
        environment=DIRECT_SUBMISSION,
    ),
    *map(dpnp_size, ADAPTERS),
    start_up("start-off", "a process that returns at once; activated but off", "idle", Mode.OFF, 0.2),
    start_up("start-traced", "a process that opens the device, with its trace", "open", Mode.DEFAULT, 1),
    reading("read-calls", f"2 million of {FUNCTIONS['argument']}", "calls", "argument", 1, 2_000_000),
    reading("read-launches", "100,000 launches of six calls", "launches", "in-order", "set", "none", 100_000),
    DIFF,
)
