find_package(hwy CONFIG REQUIRED)
ktd_test(kernels_test kerneltd_core hwy::hwy)
