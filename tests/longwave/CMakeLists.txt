natal_tests(longwave natal_longwave)

add_executable(longwave_equilibrium ${PROJECT_SOURCE_DIR}/examples/longwave/equilibrium.c)
target_link_libraries(longwave_equilibrium PRIVATE natal_longwave_c m)
natal_fortran_program(longwave_wrf_driver longwave ${PROJECT_SOURCE_DIR}/examples/longwave/wrf_driver.f90)
