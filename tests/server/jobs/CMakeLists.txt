ktd_test(jobs_test ktd_test_store)
