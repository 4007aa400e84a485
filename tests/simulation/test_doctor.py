"""natal doctor says what the build and the machine can do."""

import re

from harness import natal, needs_gpu


def report(*arguments, **options):
    return {line[:24].strip(): line[24:] for line in natal("doctor", *arguments, **options).stdout.splitlines()}


def test_it_names_the_kernels_the_mpi_and_the_optional_libraries():
    found = report("--device", "cpu", ranks=2)
    assert found["ideal MHD"] == "double: fused; single: fused"
    assert found["MPI"].endswith("; 2 rank(s)") and found["netCDF"] == found["libfabric"] == "ready"
    assert re.fullmatch(r"(AVX-512, 512|AVX2?, 256|(SSE|NEON|generic), 128) bits; built for \S+", found["CPU vectors"])


@needs_gpu
def test_it_follows_the_limit_on_shared_memory():
    found = report(env={"NATAL_SHARED_MEMORY_KIB": "48"})
    assert found["shared memory"].startswith("48 KiB")
    assert found["ideal MHD"] == "double: general; single: sweeps"
    assert "must be a whole number" in natal("doctor", env={"NATAL_SHARED_MEMORY_KIB": "99k"}, status=2).stderr
