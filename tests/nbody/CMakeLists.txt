natal_tests(nbody natal_nbody)
