natal_library(fluid natal_mesh)
set_source_files_properties(stage/scalar_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
