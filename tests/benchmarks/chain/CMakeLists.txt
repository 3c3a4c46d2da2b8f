ktd_benchmark(chain_benchmark ktd_test_quantlib ktd_test_server absl::time)
