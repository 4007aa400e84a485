natal_tests(core natal_core)
