ktd_test(smile_test ktd_test_options)
