cmake_minimum_required(VERSION 3.25)
project(KernelTD VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Kernel temporal-difference pricing and stochastic control over gRPC")

option(KTD_BUILD_TESTS "Build the tests" OFF)
option(KTD_BUILD_BENCHMARKS "Build the benchmarks, which need the peers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

include(cmake/helpers.cmake)
find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
if(KTD_BUILD_TESTS OR KTD_BUILD_BENCHMARKS)
  enable_testing()
  add_subdirectory(tests)
endif()
