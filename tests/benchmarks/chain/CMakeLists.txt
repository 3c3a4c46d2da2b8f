ktd_benchmark(chain_benchmark ktd_test_quantlib ktd_test_server absl::time)
target_compile_definitions(chain_benchmark PRIVATE KTD_PROGRAM="$<TARGET_FILE:ktd>")
add_dependencies(chain_benchmark ktd)
