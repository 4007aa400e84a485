natal_library(core fmt::fmt HDF5::HDF5)
