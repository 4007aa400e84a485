natal_library(physics natal_mesh natal_import natal_nbody natal_staging)
# A problem is read by the list of modules, so the two folders are one library.
natal_sources(framework ${PROJECT_SOURCE_DIR}/src/module)
target_sources(natal_physics PRIVATE ${framework})

set_source_files_properties(fluid/stage/scalar_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # or it keeps states made of packs in memory, and copies them with memcpy
  set_source_files_properties(fluid/stage/gas_cpu.cpp fluid/stage/mhd_cpu.cpp fluid/totals.cpp
                              PROPERTIES COMPILE_OPTIONS --param=sra-max-scalarization-size-Ospeed=1024)
endif()
natal_join(natal_physics)

# What fluid/specialised.cpp gives the run-time compiler: these, in order, without their includes.
set(text "")
foreach(header exec/standard_library.cuh core/portable.hpp core/vec3.hpp exec/math.hpp exec/reduce.cuh
               expression/star_boxes.hpp expression/program.hpp mesh/geometry.hpp mesh/layout.hpp mesh/block_parts.hpp
               physics/fluid/gas.hpp physics/fluid/quantities.hpp physics/fluid/units.hpp physics/fluid/view.hpp
               physics/fluid/formulas.hpp physics/source_terms/cell_terms.hpp physics/source_terms/apply_terms.hpp
               physics/history/evaluate_columns.hpp core/constants.hpp exec/opaque.hpp exec/prefetch.hpp exec/ratio_if.hpp
               exec/team.cuh mesh/sides.hpp physics/fluid/limiters.hpp physics/diffusion/terms.hpp physics/diffusion/table.hpp
               physics/diffusion/laws.hpp physics/diffusion/around.hpp physics/diffusion/stage.hpp
               physics/diffusion/march.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${header})
  file(READ ${PROJECT_SOURCE_DIR}/src/${header} part)
  string(APPEND text "${part}")
endforeach()
string(REGEX REPLACE "#(include|pragma once)[^\n]*" "" text "${text}")
file(CONFIGURE OUTPUT kernel_headers.cuh CONTENT "@text@" @ONLY)
natal_embed(natal_physics kernel_headers ${CMAKE_CURRENT_BINARY_DIR}/kernel_headers.cuh)
