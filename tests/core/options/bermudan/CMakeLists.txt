find_package(hwy CONFIG REQUIRED)
ktd_test(expected_td_test ktd_test_quantlib hwy::hwy)
