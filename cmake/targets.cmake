# How a folder becomes a target.

# Adds every folder under `parent` that has a CMakeLists.txt.
function(natal_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# natal_sources(RESULT [FOLDER]): the sources of a folder, by default the current one.
# A `*_kernels.cpp` file serves both back ends, so nvcc compiles it where there is one; a `.cu` file is for the GPU alone.
function(natal_sources result)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  list(GET folder -1 folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NATAL_CUDA)
    file(GLOB_RECURSE gpu_only CONFIGURE_DEPENDS ${folder}/*.cu)
    file(GLOB_RECURSE both CONFIGURE_DEPENDS ${folder}/*_kernels.cpp)
    set_source_files_properties(${both} PROPERTIES LANGUAGE CUDA)
    list(APPEND sources ${gpu_only})
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# natal_library(NAME LIBRARIES...): the current folder as the library natal_NAME.
function(natal_library name)
  natal_sources(sources)
  list(FILTER sources EXCLUDE REGEX c_interface.cpp$)  # see natal_c_library
  add_library(natal_${name} STATIC ${sources})
  target_link_libraries(natal_${name} PUBLIC natal_options ${ARGN})
endfunction()

# natal_join(TARGET): compiles the target's files several at a time, since most of a compiler's time goes on their
# headers. Two files of one folder then cannot have private names in common, nor can any two `*_kernels.cpp` files. A `.cu`
# file, or one with options of its own, stays alone. CMake's UNITY_BUILD does this for CUDA only from version 3.31.
function(natal_join target)
  if(NOT NATAL_JOIN)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "^${PROJECT_SOURCE_DIR}/(src|tests)/.*\\.cpp$")
  set(groups "")
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    get_source_file_property(definitions ${source} COMPILE_DEFINITIONS)
    get_source_file_property(language ${source} LANGUAGE)
    if(options OR definitions)
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set(group ${folder}.cpp)
    if(language STREQUAL CUDA)
      set(group kernels.cu)
    endif()
    list(APPEND groups ${group})
    list(APPEND ${group} ${source})
  endforeach()
  list(REMOVE_DUPLICATES groups)
  foreach(group IN LISTS groups)
    list(LENGTH ${group} count)
    math(EXPR last "(${count} - 1) / 8")
    math(EXPR size "(${count} + ${last}) / (${last} + 1)")
    cmake_path(GET group STEM folder)
    cmake_path(GET group EXTENSION ending)
    foreach(part RANGE ${last})
      math(EXPR first "${part} * ${size}")
      list(SUBLIST ${group} ${first} ${size} members)
      set_source_files_properties(${members} PROPERTIES HEADER_FILE_ONLY ON)
      list(TRANSFORM members REPLACE ".+" "#include \"\\0\"\n")
      list(JOIN members "" text)
      file(CONFIGURE OUTPUT joined/${folder}_${part}${ending} CONTENT "@text@" @ONLY)
      target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/joined/${folder}_${part}${ending})
    endforeach()
  endforeach()
endfunction()

# natal_tests(NAME LIBRARIES...): the current folder as the GoogleTest program test_NAME.
function(natal_tests name)
  natal_sources(sources)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE natal_test_support ${ARGN})
  natal_join(test_${name})
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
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

# natal_c_library(NAME): libnatal_NAME.so, for other programs, from the folder's c_interface.cpp and what that needs
# of natal_NAME. It is built with the command, and exports its C functions alone.
function(natal_c_library name)
  add_library(natal_${name}_c SHARED c_interface.cpp)
  target_link_libraries(natal_${name}_c PRIVATE natal_${name})
  target_include_directories(natal_${name}_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_options(natal_${name}_c PRIVATE LINKER:--as-needed,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set_target_properties(natal_${name}_c PROPERTIES OUTPUT_NAME natal_${name} EXPORT_NAME ${name}
                                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${PROJECT_SOURCE_DIR}]] CALL add_dependencies natal natal_${name}_c)")
endfunction()

# natal_fortran_program(NAME LIBRARY SOURCE): a program that uses the Fortran module of libnatal_LIBRARY.so, if
# gfortran is there.
function(natal_fortran_program name library source)
  find_program(GFORTRAN gfortran)
  if(NOT GFORTRAN)
    return()
  endif()
  set(sources ${PROJECT_SOURCE_DIR}/include/natal/${library}.f90 ${source})
  add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/${name} DEPENDS ${sources} natal_${library}_c VERBATIM
                     COMMAND ${GFORTRAN} -std=f2018 -Wall -fcheck=all $<$<BOOL:${NATAL_WERROR}>:-Werror> ${sources}
                             -o ${PROJECT_BINARY_DIR}/${name} -L${PROJECT_BINARY_DIR} -lnatal_${library}
                             -Wl,-rpath,${PROJECT_BINARY_DIR} COMMAND_EXPAND_LISTS)
  add_custom_target(fortran_${name} ALL DEPENDS ${PROJECT_BINARY_DIR}/${name})
endfunction()
