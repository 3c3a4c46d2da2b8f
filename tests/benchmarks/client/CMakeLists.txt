ktd_benchmark(client_benchmark kerneltd_client ktd_test_server GTest::gmock)
target_compile_definitions(client_benchmark PRIVATE
  KTD_PROGRAM="$<TARGET_FILE:ktd>" KTD_PYTHON="${KTD_PYTHON}"
  KTD_PYTHON_PATH="${PROJECT_BINARY_DIR}/python" KTD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(client_benchmark ktd ktd_python)
