natal_library(mesh natal_comm)
