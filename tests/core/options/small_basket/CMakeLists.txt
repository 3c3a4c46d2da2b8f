find_package(hwy CONFIG REQUIRED)
ktd_test(small_basket_test ktd_test_baskets hwy::hwy)
