ktd_test(store_test ktd_test_store)
