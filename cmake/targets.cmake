# How a folder becomes a target.

# Adds every folder under `parent` that has a CMakeLists.txt.
function(natal_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# The sources of the current folder. A `*_kernels.cpp` file serves both back ends, so nvcc compiles it where there
# is one; a `.cu` file is for the GPU alone.
function(natal_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(NATAL_CUDA)
    file(GLOB_RECURSE gpu_only CONFIGURE_DEPENDS *.cu)
    file(GLOB_RECURSE both CONFIGURE_DEPENDS *_kernels.cpp)
    set_source_files_properties(${both} PROPERTIES LANGUAGE CUDA)
    list(APPEND sources ${gpu_only})
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# natal_library(NAME LIBRARIES...): the current folder as the library natal_NAME.
function(natal_library name)
  natal_sources(sources)
  add_library(natal_${name} STATIC ${sources})
  target_link_libraries(natal_${name} PUBLIC natal_options ${ARGN})
endfunction()

# natal_tests(NAME LIBRARIES...): the current folder as the GoogleTest program test_NAME.
function(natal_tests name)
  natal_sources(sources)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE natal_test_support ${ARGN})
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# natal_embed(TARGET NAME FILE): compiles FILE into TARGET as `extern const std::string_view natal::embedded::NAME`.
function(natal_embed target name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(SIZE ${file} size)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${hex}")
  file(CONFIGURE OUTPUT embedded_${name}.cpp @ONLY CONTENT [[
#include <string_view>
namespace natal::embedded {
extern const std::string_view @name@{"@bytes@", @size@};
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
endfunction()
