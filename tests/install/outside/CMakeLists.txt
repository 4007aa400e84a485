# A project that knows natal only as an installed package. EXAMPLES is the folder of the installed examples.
cmake_minimum_required(VERSION 3.24)
project(outside LANGUAGES C Fortran)

find_package(natal 1.0 REQUIRED)

add_executable(pull pull.c)
target_link_libraries(pull PRIVATE natal::nbody)

add_executable(wrf_driver ${EXAMPLES}/longwave/wrf_driver.f90)
target_link_libraries(wrf_driver PRIVATE natal::longwave_fortran natal::staging_fortran)
