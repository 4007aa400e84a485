natal_library(fluid natal_mesh)
set_source_files_properties(stage/scalar_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # or it keeps states made of packs in memory, and copies them with memcpy
  set_source_files_properties(stage/gas_cpu.cpp stage/mhd_cpu.cpp totals.cpp
                              PROPERTIES COMPILE_OPTIONS --param=sra-max-scalarization-size-Ospeed=1024)
endif()
