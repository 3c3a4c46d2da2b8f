ktd_benchmark(serving_benchmark ktd_test_server absl::synchronization GTest::gmock)
