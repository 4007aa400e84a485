natal_tests(staging natal_staging)
natal_fortran_program(staging_fortran_test staging ${CMAKE_CURRENT_SOURCE_DIR}/module_test.f90)
