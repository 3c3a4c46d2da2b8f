ktd_test(threads_test ktd_threads)
