find_package(dragonbox CONFIG REQUIRED)
add_compile_options(-O2)

add_executable(echo-server echo_server.cc)
target_include_directories(echo-server PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(echo-server PRIVATE kerneltd_stubs absl::synchronization)

add_executable(interfaces_benchmark
  chains.cc desk.cc features.cc inputs.cc interfaces_benchmark.cc table.cc)
target_link_libraries(interfaces_benchmark PRIVATE
  kerneltd_client ktd_queries ktd_test_server ktd_text dragonbox::dragonbox_to_chars GTest::gmock)
target_compile_definitions(interfaces_benchmark PRIVATE
  KTD_ECHO_PROGRAM="$<TARGET_FILE:echo-server>" KTD_PROGRAM="$<TARGET_FILE:ktd>"
  KTD_PYTHON="${KTD_PYTHON}" KTD_PYTHON_PATH="${PROJECT_BINARY_DIR}/python"
  KTD_PYTHON_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/python_calls.py")
add_dependencies(interfaces_benchmark echo-server ktd ktd_python)
