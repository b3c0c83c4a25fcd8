"""What comes out of a run, as in tercet/report.hpp."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Spread:
    """A figure that differs between ranks."""

    least: float
    mean: float
    most: float


@dataclass(frozen=True)
class Progress:
    """How far the loop has come."""

    fraction: float
    seconds: float
    seconds_left: float
    gflops: float


@dataclass(frozen=True)
class Iteration:
    """One of CCSD's, or of Λ's, whose energy and change are 0."""

    number: int
    energy: float
    change: float
    residual: float
    seconds: float


@dataclass(frozen=True)
class Report:
    """What a run did. Energies are in Hartree, and None unless the run is complete."""

    energy_t: float | None
    energy_ct: float | None
    error_estimate: float | None
    complete: bool
    interrupted: bool
    checkpoint_path: str

    no: int
    nv: int
    naux: int
    is_complex: bool

    ranks: int
    threads: int
    backend: str
    device: str
    transport: str
    precision: str
    tile: int
    occupied_tile: int
    pool_bytes: int
    host_bytes: int

    tasks: int
    tasks_done: int
    tasks_resumed: int
    tasks_fp64: int

    setup_seconds: float
    load_seconds: float
    warmup_seconds: float
    seconds: float
    wait_seconds: Spread
    gflops: float
    bytes_sent: int
    bytes_sent_in_loop: int

    warnings: list[str] = field(hash=False)

    energy_ccsd: float | None
    energy_mp2: float | None
    t1_diagnostic: float | None
    has_fock: bool

    reference: str
    no_beta: int
    nv_beta: int
    energy_aaa: float | None
    energy_aab: float | None
    energy_abb: float | None
    energy_bbb: float | None

    flop: float
    group: str
    work_saved: float

    method: str
    energy_bracket_t: float | None
    cells: int

    program: str
    molecule: str
    basis: str
    frozen: str
    energy_scf: float | None
    energy_total: float | None

    scratch_bytes: int

    energy: float | None
    energy_fno: float | None
    total_method: str
    point_group: str
    citations: list[str] = field(hash=False)

    solves_ccsd: bool
    ccsd_converged: bool
    ccsd_iterations: int
    ccsd_iterations_resumed: int
    ccsd_residual: float
    ccsd_error: float
    ccsd_seconds: float
    ccsd_flop: float
    ccsd_pool_bytes: int
    ccsd_host_bytes: int

    solves_lambda: bool
    lambda_converged: bool
    lambda_iterations: int
    lambda_residual: float
    lambda_seconds: float
    lambda_pool_bytes: int
    lambda_host_bytes: int

    fragment_mp2: float | None
    fragment_mp2_os: float | None
    fragment_ccsd: float | None
    fragment_ccsd_os: float | None
