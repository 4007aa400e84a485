"""The source keeps to the layers of docs/design.md."""

import re

from harness import ROOT

LAYERS = [
    "core",
    "expression",
    "exec comm config",
    "libs import",
    "mesh",
    "module",
    "physics",
    "output",
    "analysis simulation",
    "view",
    "bench python",
    "cli",
]
LAYER = {folder: n for n, row in enumerate(LAYERS) for folder in row.split()}
# Within physics, a module uses the gas and those listed here. Some use only a few headers of the stars.
USES = {
    "particles": {"gravity"},
    "stars": {"particles", "gravity"},
    "rays": {"chemistry", "stars/protostar.hpp", "stars/main_sequence.hpp"},
    "radiation": {
        "stars/star.hpp",
        "chemistry/grains.hpp",
        "chemistry/settings.hpp",
        "chemistry/interstellar/ultraviolet_band.hpp",
        "chemistry/interstellar/thermal_response.hpp",
    },
    "supernovae": {"stars/remnant.hpp", "stars/level_gas.hpp"},
}
SOURCES = {
    path.relative_to(ROOT / "src"): path.read_text()
    for path in (ROOT / "src").rglob("*")
    if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")
}


def test_a_folder_uses_only_those_above_it():
    assert SOURCES
    for path, text in SOURCES.items():
        for used in set(re.findall(r'#include "(\w+)/', text)) - {"natal"}:
            assert LAYER[used] <= LAYER[path.parts[0]], f"{path} uses {used}"


def test_modules_meet_only_where_the_design_says():
    for path, text in SOURCES.items():
        if path.parts[0] == "physics":
            allowed = {path.parts[1], "fluid", *USES.get(path.parts[1], ())}
            for module, header in re.findall(r'#include "physics/(\w+)/(.*)"', text):
                assert {module, f"{module}/{header}"} & allowed, f"{path} uses {module}"


def test_only_the_lowest_layers_know_the_back_ends():
    for path, text in SOURCES.items():
        if LAYER[path.parts[0]] > LAYER["exec"]:
            assert not re.search(r"#\s*if.*(CUDA|NATAL_MPI)", text), path
