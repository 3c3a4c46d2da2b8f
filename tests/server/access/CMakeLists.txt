ktd_test(access_test ktd_access)
