add_library(natal_test_support INTERFACE)
target_include_directories(natal_test_support INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(natal_test_support INTERFACE natal_exec GTest::gtest_main)
