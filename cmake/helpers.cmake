# Sets `variable` to the C++ sources in and below the given folders of the current directory.
function(ktd_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cc" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Builds the current directory's sources into one GoogleTest program, linked with the libraries
# that follow `name`.
function(ktd_test name)
  ktd_sources(sources .)
  add_executable(${name} ${sources})
  # Tests spend their time in the product, so optimising them would only slow the build.
  # Nothing that a program or a benchmark links may do this: the linker keeps one copy of each
  # template, such as std::string's methods, and it may be the slow one.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# Builds the current directory's sources into one Google Benchmark program. `scripts/benchmark`
# runs every program whose name ends in `_benchmark`.
function(ktd_benchmark name)
  ktd_sources(sources .)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} benchmark::benchmark_main)
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt, except those named.
function(ktd_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  list(TRANSFORM lists REPLACE "/CMakeLists.txt" "" OUTPUT_VARIABLE folders)
  list(REMOVE_ITEM folders "" ${ARGN})
  foreach(folder IN LISTS folders)
    add_subdirectory(${folder})
  endforeach()
endfunction()
