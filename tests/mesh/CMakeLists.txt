natal_tests(mesh natal_mesh)
