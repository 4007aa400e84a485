natal_library(gravity natal_fluid)
