natal_library(simulation natal_io)
