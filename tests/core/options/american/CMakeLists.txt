find_package(hwy CONFIG REQUIRED)
ktd_test(american_test ktd_test_options hwy::hwy)
