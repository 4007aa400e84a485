natal_tests(gravity natal_gravity)
