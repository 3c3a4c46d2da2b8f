ktd_benchmark(serving_benchmark ktd_test_server absl::synchronization GTest::gmock)
target_compile_definitions(serving_benchmark PRIVATE KTD_ECHO_PROGRAM="$<TARGET_FILE:echo-server>")
add_dependencies(serving_benchmark echo-server)
