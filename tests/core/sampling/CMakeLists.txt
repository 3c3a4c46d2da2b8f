ktd_test(sampling_test kerneltd_core)
